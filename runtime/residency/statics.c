// An object that nobody registered has unknown bounds, but it cannot overlap a registered one or
// leave its segment. So the piece between such limits holds all of it, and a pointer to a string
// literal or another file's variable does not bring in the program's large arrays.
#include "residency/statics.h"

#include "heap/filter.h"
#include "os/in_runtime.h"
#include "support/array.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct ClunkStatics {
    const ClunkStaticRegistry *registry;
    ClunkPiece *items; // Sorted.
    size_t count, capacity;
    atomic_uint references;
    bool is_incomplete;
    unsigned long long loader_changes;
};

static size_t variable_rank(const ClunkStaticRegistry *registry, uintptr_t address)
{
    return clunk_range_rank(registry->variables.items, registry->variables.count,
                            sizeof *registry->variables.items, address);
}

static void discard_current(ClunkStaticRegistry *registry)
{
    clunk_statics_release(registry->current);
    registry->current = NULL;
}

// Without memory the variable stays a part of a larger piece, which is slower but still right.
static void add_variable(ClunkStaticRegistry *registry, ClunkRange variable)
{
    size_t rank = variable_rank(registry, variable.start);
    if (rank > 0 && registry->variables.items[rank - 1].end >= variable.end)
        return;
    if (!CLUNK_MAKE_ROOM(&registry->variables))
        return;
    ClunkRange *slot = &registry->variables.items[rank];
    memmove(slot + 1, slot, (registry->variables.count++ - rank) * sizeof *slot);
    *slot = variable;
    discard_current(registry);
}

void clunk_register_object(ClunkStaticRegistry *registry, const void *start, size_t size)
{
    if (size == 0)
        return;
    clunk_enter_runtime();
    pthread_mutex_lock(&registry->lock);
    add_variable(registry, clunk_range(start, size));
    pthread_mutex_unlock(&registry->lock);
    clunk_leave_runtime();
}

static void add_piece(ClunkStatics *statics, ClunkPiece piece)
{
    if (piece.range.start >= piece.range.end)
        return;
    if (piece.is_program_data)
        clunk_filter_add(piece.range);
    if (CLUNK_MAKE_ROOM(statics))
        statics->items[statics->count++] = piece;
    else
        statics->is_incomplete = true;
}

static void add_segment(ClunkStatics *statics, ClunkRange segment, bool is_writable,
                        bool is_program_data)
{
    if (segment.start >= segment.end)
        return;
    const ClunkStaticRegistry *registry = statics->registry;
    ClunkPiece rest = {segment, false, is_writable, is_program_data};
    size_t next = segment.start ? variable_rank(registry, segment.start - 1) : 0;
    while (next < registry->variables.count &&
           registry->variables.items[next].start < segment.end) {
        ClunkRange variable = registry->variables.items[next++];
        for (; next < registry->variables.count &&
               registry->variables.items[next].start < variable.end;
             next++) {
            if (registry->variables.items[next].end > variable.end)
                variable.end = registry->variables.items[next].end;
        }
        variable = clunk_range_overlap(variable, segment);
        ClunkPiece before = rest;
        before.range.end = variable.start;
        add_piece(statics, before);
        add_piece(statics, (ClunkPiece){variable, true, is_writable, true});
        rest.range.start = variable.end;
    }
    add_piece(statics, rest);
}

typedef struct {
    ClunkRange relocated; // Marked as writable, but protected by the loader once it is done.
    bool is_program;      // The executable, or a library with Cilk code in it.
    bool has_pure_code;   // Its constants have a segment apart from its code.
} Module;

static ClunkRange segment_range(const struct dl_phdr_info *info, int index)
{
    uintptr_t start = info->dlpi_addr + info->dlpi_phdr[index].p_vaddr;
    return (ClunkRange){start, start + info->dlpi_phdr[index].p_memsz};
}

static Module describe_module(const ClunkStaticRegistry *registry, const struct dl_phdr_info *info)
{
    Module module = {.is_program = !info->dlpi_name || !info->dlpi_name[0]};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        ClunkRange range = segment_range(info, i);
        if (info->dlpi_phdr[i].p_type == PT_GNU_RELRO)
            module.relocated = range;
        if (info->dlpi_phdr[i].p_type != PT_LOAD)
            continue;
        size_t rank = variable_rank(registry, range.end - 1);
        module.is_program |= clunk_range_has(range, (uintptr_t)registry) ||
                             (rank > 0 && registry->variables.items[rank - 1].start >= range.start);
        module.has_pure_code |= info->dlpi_phdr[i].p_flags == PF_R;
    }
    return module;
}

static int add_module(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    ClunkStatics *statics = argument;
    Module module = describe_module(statics->registry, info);
    for (int i = 0; i < info->dlpi_phnum; i++) {
        unsigned flags = info->dlpi_phdr[i].p_flags;
        if (info->dlpi_phdr[i].p_type != PT_LOAD || !(flags & PF_R))
            continue;
        bool is_writable = flags & PF_W;
        bool is_data = module.is_program && !((flags & PF_X) && module.has_pure_code);
        ClunkRange range = segment_range(info, i);
        ClunkRange fixed = clunk_range_overlap(range, module.relocated);
        if (fixed.start == fixed.end)
            fixed = (ClunkRange){range.start, range.start};
        add_segment(statics, (ClunkRange){range.start, fixed.start}, is_writable, is_data);
        add_segment(statics, fixed, false, is_data);
        add_segment(statics, (ClunkRange){fixed.end, range.end}, is_writable, is_data);
    }
    return 0;
}

// The variables of an unloaded library must not cut up the next one at that address.
static void drop_unloaded_variables(ClunkStaticRegistry *registry, const ClunkStatics *statics)
{
    size_t kept = 0;
    for (size_t i = 0; i < registry->variables.count; i++) {
        if (clunk_statics_find(statics, registry->variables.items[i].start))
            registry->variables.items[kept++] = registry->variables.items[i];
    }
    registry->variables.count = kept;
}

static ClunkStatics *build(ClunkStaticRegistry *registry, unsigned long long loader_changes)
{
    ClunkStatics *statics = calloc(1, sizeof *statics);
    if (!statics)
        return NULL;
    statics->registry = registry;
    statics->references = 1;
    statics->loader_changes = loader_changes;
    dl_iterate_phdr(add_module, statics);
    if (statics->is_incomplete) {
        clunk_statics_release(statics);
        return NULL;
    }
    qsort(statics->items, statics->count, sizeof *statics->items, clunk_range_compare);
    drop_unloaded_variables(registry, statics);
    return statics;
}

static int count_loader_changes(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

ClunkStatics *clunk_statics_acquire(ClunkStaticRegistry *registry)
{
    unsigned long long loader_changes = 0;
    dl_iterate_phdr(count_loader_changes, &loader_changes);
    pthread_mutex_lock(&registry->lock);
    if (!registry->current || registry->current->loader_changes != loader_changes) {
        discard_current(registry);
        registry->current = build(registry, loader_changes);
    }
    ClunkStatics *statics = registry->current;
    if (statics)
        statics->references++;
    pthread_mutex_unlock(&registry->lock);
    return statics;
}

void clunk_statics_release(ClunkStatics *statics)
{
    if (statics && --statics->references == 0) {
        free(statics->items);
        free(statics);
    }
}

const ClunkPiece *clunk_statics_find(const ClunkStatics *statics, uintptr_t address)
{
    size_t rank = clunk_range_rank(statics->items, statics->count, sizeof *statics->items, address);
    if (rank > 0 && clunk_range_has(statics->items[rank - 1].range, address))
        return &statics->items[rank - 1];
    return NULL;
}
