// Counts the fewest locks that any path holds, so that a lock which is taken and released under one
// condition costs no parallelism.
#include "place/late_locks.h"

#include "analysis/calls.h"
#include "ir/host_form.h"
#include "ir/walk.h"
#include "support/graph.h"

#include <string.h>

enum { MOST_LOCKS = 8, UNREACHED = MOST_LOCKS + 1 };

static int change_by_name(const Function *function)
{
    static const struct {
        const char *lock, *unlock;
    } pairs[] = {{"__clunk_c_Cilk_lock", "__clunk_c_Cilk_unlock"},
                 {"__clunk_c_pthread_mutex_lock", "__clunk_c_pthread_mutex_unlock"},
                 {"pthread_spin_lock", "pthread_spin_unlock"},
                 {"pthread_rwlock_rdlock", "pthread_rwlock_unlock"},
                 {"pthread_rwlock_wrlock", "pthread_rwlock_unlock"},
                 {"mtx_lock", "mtx_unlock"},
                 {"flockfile", "funlockfile"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (strcmp(function->name, pairs[i].lock) == 0)
            return 1;
        if (strcmp(function->name, pairs[i].unlock) == 0)
            return -1;
    }
    return 0;
}

typedef struct {
    Arena *arena;
    const int *changes;     // For each function by index, the least that a call adds to the count.
    bool ends_at_syncs;     // Otherwise it goes on to the returns.
    int *at_start, *at_end; // For each block by index; the second only if the walk ends in it.
    BlockList changed;
} Walk;

static void follow_block(Walk *walk, const Block *block, size_t first, int held)
{
    // What is released beyond this was taken before the walk.
    int floor = walk->ends_at_syncs ? 0 : -MOST_LOCKS;
    bool ends = !walk->ends_at_syncs && block->exit.kind == EXIT_RETURN;
    for (size_t i = first; i < block->instructions.count; i++) {
        const Instruction *instruction = block->instructions.items[i];
        if (instruction->kind == INSTRUCTION_SYNC && walk->ends_at_syncs) {
            ends = true;
            break;
        }
        held += instruction->callee ? walk->changes[instruction->callee->index] : 0;
        held = held < floor ? floor : held > MOST_LOCKS ? MOST_LOCKS : held;
    }
    if (ends && held < walk->at_end[block->index])
        walk->at_end[block->index] = held;
    for (unsigned i = 0; !ends && i < successor_count(block); i++) {
        Block *next = block->exit.targets[i];
        if (held < walk->at_start[next->index]) {
            walk->at_start[next->index] = held;
            LIST_PUSH(walk->arena, walk->changed, next);
        }
    }
}

// Returns the walk's `at_end`.
static const int *count_locks(Walk walk, const Function *function, const Block *start, size_t first)
{
    walk.at_start = NEW_ARRAY(walk.arena, int, function->blocks.count);
    walk.at_end = NEW_ARRAY(walk.arena, int, function->blocks.count);
    for (size_t i = 0; i < function->blocks.count; i++)
        walk.at_start[i] = walk.at_end[i] = UNREACHED;
    follow_block(&walk, start, first, 0);
    FOR_EACH (block, walk.changed)
        follow_block(&walk, block, 0, walk.at_start[block->index]);
    return walk.at_end;
}

static bool calls_changer(const Function *function, const int *changes)
{
    FOR_EACH (callee, function->callees)
        if (changes[callee->index])
            return true;
    return false;
}

static const int *find_changes(const Program *program)
{
    int *changes = NEW_ARRAY(program->arena, int, program->functions.count);
    Graph calls = make_call_graph(program);
    Nodes callees_first = successors_first(&calls);
    FOR_EACH (index, callees_first) {
        const Function *function = program->functions.items[index];
        changes[index] = change_by_name(function);
        if (changes[index] || !calls_changer(function, changes))
            continue;
        const int *at_end = count_locks((Walk){.arena = program->arena, .changes = changes},
                                        function, function->blocks.items[0], 0);
        int least = UNREACHED;
        for (size_t i = 0; i < function->blocks.count; i++)
            least = at_end[i] < least ? at_end[i] : least;
        changes[index] = least == UNREACHED ? 0 : least;
    }
    return changes;
}

static bool syncs_under_new_lock(const Function *function, const int *changes, const Block *block,
                                 size_t spawn)
{
    Walk walk = {.arena = arena_create(), .changes = changes, .ends_at_syncs = true};
    const int *at_end = count_locks(walk, function, block, spawn + 1);
    bool is_held = false;
    for (size_t i = 0; i < function->blocks.count; i++)
        is_held |= at_end[i] > 0 && at_end[i] != UNREACHED;
    arena_destroy(walk.arena);
    return is_held;
}

// Any function that is not ours may use a stream.
static bool may_take_lock(Arena *arena, const Function *function)
{
    (void)arena;
    return function->kind == FUNCTION_EXTERNAL ||
           function->effects & (EFFECT_LOCKS | EFFECT_REQUESTS);
}

static void make_plain_call(Function *function, const Instruction *spawn)
{
    const char *reason = "its parent goes on to take a lock, and holds it at the sync";
    Fork *fork = spawn->spawn->syntax.fork;
    if (fork && !fork->obstacle)
        fork->obstacle = reason;
    if (!function->obstacle.reason && !spawn->spawn->syntax.is_placeholder)
        function->obstacle =
            (Obstacle){.reason = "this child may need a lock that its parent holds at the sync",
                       .location = spawn->location};
}

void check_late_locks(Program *program)
{
    const int *changes = find_changes(program);
    const bool *may_lock = find_leading_to(program, may_take_lock);
    FOR_EACH (function, program->functions) {
        if (!function->spawns || !calls_changer(function, changes))
            continue;
        FOR_EACH (block, function->blocks)
            FOR_EACH (spawn, block->instructions)
                if (spawn->kind == INSTRUCTION_SPAWN &&
                    (may_lock[spawn->callee->index] || spawn->spawn->syntax.is_placeholder) &&
                    syncs_under_new_lock(function, changes, block, spawn_index))
                    make_plain_call(function, spawn);
    }
}
