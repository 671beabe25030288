// The time that a device's compiler takes grows faster than the kernel, and so do the registers
// that the kernel needs. So the entries of a large file are divided into *partitions*, and a job's
// kernel has only the coroutines that its partition can reach.
#include "target/tasks/partitions.h"

#include "analysis/calls.h"
#include "opt/inline.h"
#include "target/tasks/passes.h"

#include <stdlib.h>

// In instructions and blocks. NVIDIA's compiler takes about three seconds for so many.
enum { PARTITION_SIZE = 300 };

typedef struct {
    bool *has; // For each function by index.
    size_t size;
    bool is_of_loops; // They seldom need the scheduler, and should not weigh on those that do.
} Code;

typedef struct {
    Function *root;
    Code code; // What it reaches.
} Candidate;

typedef LIST(Code) Partitions;

// Of the functions that `code` has, and `other` lacks. That may be NULL.
static size_t size_beyond(const Program *program, const bool *code, const bool *other)
{
    size_t size = 0;
    FOR_EACH (function, program->functions)
        if (code[function->index] && !(other && other[function->index]))
            size += size_of_function(function);
    return size;
}

// Each partition costs a scheduler, so one that is too large already still takes what adds little.
static bool has_room(const Program *program, Code partition, Code code)
{
    size_t added = size_beyond(program, code.has, partition.has);
    return added <= partition.size / 8 ||
           (partition.is_of_loops == code.is_of_loops && partition.size + added <= PARTITION_SIZE);
}

static void place(const Program *program, Candidate candidate, Partitions *partitions)
{
    size_t index = 0;
    while (index < partitions->count && index < MAX_PARTITIONS - 1 &&
           !has_room(program, partitions->items[index], candidate.code))
        index++;
    candidate.root->partition = (unsigned)index + 1;
    if (index == partitions->count) {
        LIST_PUSH(program->arena, *partitions, candidate.code);
        return;
    }
    Code *partition = &partitions->items[index];
    partition->size += size_beyond(program, candidate.code.has, partition->has);
    for (size_t i = 0; i < program->functions.count; i++)
        partition->has[i] |= candidate.code.has[i];
}

// Callers come before what they call, which then adds nothing.
static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->code.is_of_loops != b->code.is_of_loops)
        return a->code.is_of_loops ? 1 : -1;
    if (a->code.size != b->code.size)
        return a->code.size < b->code.size ? 1 : -1;
    return a->root->index < b->root->index ? -1 : 1;
}

void partition_entries(Program *program)
{
    FunctionList roots = {0};
    LIST(Candidate) candidates = {0};
    FOR_EACH (entry, program->functions) {
        if (!entry->root)
            continue;
        bool *has = find_reachable(program, &(FunctionList){.items = &entry->root, .count = 1});
        Code code = {has, size_beyond(program, has, NULL), entry->kind == FUNCTION_LOOP};
        LIST_PUSH(program->arena, candidates, (Candidate){entry->root, code});
        LIST_PUSH(program->arena, roots, entry->root);
    }
    if (candidates.count < 2 ||
        size_beyond(program, find_reachable(program, &roots), NULL) <= PARTITION_SIZE)
        return;
    qsort(candidates.items, candidates.count, sizeof(Candidate), compare_candidates);
    Partitions partitions = {0};
    FOR_EACH (candidate, candidates)
        place(program, candidate, &partitions);
    if (partitions.count == 1)
        FOR_EACH (candidate, candidates)
            candidate.root->partition = 0;
}

const uint64_t *find_partitions(const Program *program)
{
    FunctionList roots[MAX_PARTITIONS + 1] = {0};
    FOR_EACH (function, program->functions)
        if (function->partition)
            LIST_PUSH(program->arena, roots[function->partition], function);
    uint64_t *sets = NEW_ARRAY(program->arena, uint64_t, program->functions.count);
    for (unsigned partition = 1; partition <= MAX_PARTITIONS && roots[partition].count;
         partition++) {
        const bool *reached = find_reachable(program, &roots[partition]);
        for (size_t i = 0; i < program->functions.count; i++)
            sets[i] |= (uint64_t)reached[i] << partition;
    }
    return sets;
}
