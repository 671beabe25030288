// Note [Edges]
//
// A kernel accepts a pointer to either end of a region. If that pointer really belongs to the
// neighbouring object and the image lacks it, the kernel strays without noticing. So a pointer to
// the edge of an object brings in whatever lies on the other side. Mappings are otherwise never
// added on the strength of a mere word, but here they must be: the system packs them end to end,
// with each other and with large heap blocks. Their edges are page boundaries, which keeps this
// rare.
//
// For the same reason a pointer brings in the blocks and variables that start a little after it, as
// `a` does after `a - 1`. One to the very start of a heap block does not, or a linked structure
// would drag along whatever was allocated between its nodes.
#include "residency/reach.h"

#include "heap/blocks.h"
#include "heap/filter.h"
#include "heap/heap.h"
#include "os/stack.h"
#include "support/array.h"
#include "support/bytes.h"
#include "support/numbers.h"
#include "support/team.h"

#include <stdlib.h>
#include <unistd.h>

typedef enum { MAY_BE_POINTER, IS_POINTER } Certainty;

// Also the size of glibc's header.
enum { BLOCK_ALIGNMENT = 16 };

static const char out_of_memory[] = "out of memory";

// Empty for a coroutine's stack, which is found as the block or mapping that it is.
static ClunkRange above_floor(ClunkRange stack, uintptr_t floor)
{
    if (!clunk_range_has(stack, floor))
        return (ClunkRange){0};
    clunk_filter_add((ClunkRange){floor, stack.end});
    return (ClunkRange){floor, stack.end};
}

void clunk_reach_set_floor(ClunkReach *reach, const void *stack_floor)
{
    uintptr_t floor = (uintptr_t)stack_floor;
    ClunkRange stack = clunk_stack_bounds(floor);
    reach->stack = above_floor(stack, floor);
    reach->runtime_stack = (ClunkRange){stack.start, reach->stack.start};
}

bool clunk_reach_start(ClunkReach *reach, const void *stack_floor)
{
    *reach = (ClunkReach){.statics = clunk_statics_acquire()};
    clunk_reach_set_floor(reach, stack_floor);
    return reach->statics != NULL;
}

void clunk_reach_release(ClunkReach *reach)
{
    clunk_objects_release(&reach->objects);
    clunk_statics_release(reach->statics);
    clunk_mappings_release(&reach->system_mappings);
    free(reach->mappings.items);
}

static ClunkObjectKind kind_of_piece(const ClunkPiece *piece)
{
    if (!piece->is_writable)
        return CLUNK_OBJECT_CONSTANT;
    return piece->is_variable ? CLUNK_OBJECT_VARIABLE : CLUNK_OBJECT_MIXED;
}

static bool find_object(const ClunkReach *reach, uintptr_t address, Certainty certainty,
                        ClunkObject *object)
{
    *object = (ClunkObject){.range = reach->stack, .kind = CLUNK_OBJECT_MIXED};
    if (clunk_range_has(object->range, address))
        return true;
    if (clunk_range_has(reach->runtime_stack, address))
        return false;

    ClunkOwner owner = clunk_blocks_find(address, &object->range);
    if (owner != CLUNK_OWNER_NONE) {
        object->kind = owner == CLUNK_OWNER_TASK ? CLUNK_OBJECT_TASK_BLOCK : CLUNK_OBJECT_BLOCK;
        return true;
    }

    // Every stack is full of return addresses and of pointers into the C library.
    const ClunkPiece *piece = clunk_statics_find(reach->statics, address);
    if (!piece || (certainty == MAY_BE_POINTER && !piece->is_program_data))
        return false;
    *object = (ClunkObject){.range = piece->range, .kind = kind_of_piece(piece)};
    return true;
}

// A program that aligns a large object to a page may mean to call mprotect on it.
static bool is_protected(ClunkReach *reach, const ClunkObject *object)
{
    return (object->kind == CLUNK_OBJECT_BLOCK || object->kind == CLUNK_OBJECT_VARIABLE) &&
           object->range.start % CLUNK_PAGE == 0 &&
           clunk_range_size(object->range) >= CLUNK_LARGE_OBJECT &&
           !clunk_mappings_allow_writing(&reach->system_mappings, object->range);
}

static void add_object(ClunkReach *reach, ClunkObject object)
{
    if (clunk_objects_have(&reach->objects, object.range))
        return;
    if (is_protected(reach, &object))
        object.kind = CLUNK_OBJECT_MAPPING;
    if (!clunk_objects_add(&reach->objects, object))
        reach->failure = out_of_memory;
}

static bool has_mapping_at(const ClunkReach *reach, uintptr_t address)
{
    for (size_t i = 0; i < reach->mappings.count; i++) {
        if (clunk_range_has(reach->mappings.items[i], address))
            return true;
    }
    return false;
}

static bool add_mapping(ClunkReach *reach, uintptr_t address)
{
    if (has_mapping_at(reach, address))
        return true;
    ClunkRange range = clunk_mappings_find(&reach->system_mappings, address);
    range = clunk_range_avoid(range, address, reach->runtime_stack);
    range = clunk_blocks_avoid(range, address);
    // A larger one is a reservation, which could never be copied.
    size_t physical_memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
    if (!clunk_range_has(range, address) || clunk_range_size(range) > physical_memory)
        return false;

    if (CLUNK_MAKE_ROOM(&reach->mappings))
        reach->mappings.items[reach->mappings.count++] = range;
    else
        reach->failure = out_of_memory;
    clunk_filter_add(range);
    add_object(reach, (ClunkObject){.range = range, .kind = CLUNK_OBJECT_MAPPING});
    return true;
}

// What lies between the registered constants is large, since it has the kernel's text.
static bool is_unnamed_constant(const ClunkReach *reach, const ClunkObject *object)
{
    return object->kind == CLUNK_OBJECT_CONSTANT &&
           !clunk_statics_find(reach->statics, object->range.start)->is_variable;
}

// See Note [Edges]. `within` is the object that the address points into, or NULL.
static void add_objects_after(ClunkReach *reach, uintptr_t address, const ClunkObject *within)
{
    if (within && clunk_object_is_block(within) && within->range.start == address)
        return;
    uintptr_t probe = within ? within->range.end : address + 1;
    while (probe <= address + CLUNK_POINTER_SLACK) {
        ClunkObject next;
        bool is_found = find_object(reach, probe, MAY_BE_POINTER, &next);
        if (is_found && !is_unnamed_constant(reach, &next))
            add_object(reach, next);
        probe = is_found ? next.range.end : clunk_round_up(probe + 1, BLOCK_ALIGNMENT);
    }
}

// For an address in no block: whether it lies in the header of one, as `a - 1` mostly does.
static bool is_in_header(uintptr_t address)
{
    ClunkRange block;
    return clunk_heap_has_glibc_headers() &&
           clunk_blocks_find(clunk_round_up(address, BLOCK_ALIGNMENT), &block) ==
               CLUNK_OWNER_PROGRAM;
}

// Adds the object that the address points into, and those that it points just outside.
static bool add_address(ClunkReach *reach, uintptr_t address, Certainty certainty)
{
    ClunkObject above, below;
    bool has_above = find_object(reach, address, certainty, &above);
    add_objects_after(reach, address, has_above ? &above : NULL);
    if (has_above) {
        add_object(reach, above);
        if (above.range.start != address)
            return true;
    }
    bool has_below = find_object(reach, address - 1, certainty, &below);
    if (has_below)
        add_object(reach, below);

    // See Note [Edges].
    bool is_known = has_above || has_below || is_in_header(address);
    bool is_edge = address % CLUNK_PAGE == 0 && (is_known || has_mapping_at(reach, address) ||
                                                 has_mapping_at(reach, address - 1));
    if (!is_edge && (is_known || certainty == MAY_BE_POINTER))
        return is_known;
    // Below other objects lies a header, or more of the same stack or module.
    bool may_follow_mapping = !has_above || above.kind == CLUNK_OBJECT_TASK_BLOCK;
    if (!has_above)
        has_above = add_mapping(reach, address);
    if (!has_below && may_follow_mapping)
        has_below = add_mapping(reach, address - 1);
    return has_above || has_below;
}

static ClunkRange whole_words(ClunkRange range)
{
    const uintptr_t mask = sizeof(uintptr_t) - 1;
    return clunk_range_overlap(range,
                               (ClunkRange){(range.start + mask) & ~mask, range.end & ~mask});
}

CLUNK_UNCHECKED static uintptr_t read_word(uintptr_t address)
{
    return *(const volatile ClunkAnyWord *)clunk_pointer(address);
}

static bool may_be_pointer(uintptr_t word)
{
    return word >= CLUNK_PAGE && clunk_filter_may_have(word);
}

static void scan(ClunkReach *reach, ClunkRange range)
{
    ClunkRange words = whole_words(range);
    uintptr_t previous = 0;
    for (uintptr_t at = words.start; at < words.end; at += sizeof(uintptr_t)) {
        uintptr_t word = read_word(at);
        if (may_be_pointer(word) && word != previous) {
            add_address(reach, word, MAY_BE_POINTER);
            previous = word;
        }
    }
}

static void scan_carefully(ClunkReach *reach, ClunkRange range)
{
    enum { STEP = 32 << 10 };
    void *copy = malloc(STEP);
    if (!copy)
        reach->failure = out_of_memory;
    ClunkRange words = whole_words(range);
    for (uintptr_t at = words.start; at < words.end && !reach->failure; at += STEP) {
        ClunkRange part = clunk_range_overlap(words, (ClunkRange){at, at + STEP});
        if (clunk_bytes_copy_carefully(copy, part))
            scan(reach, clunk_range(copy, clunk_range_size(part)));
        else
            reach->failure = "the system does not let the process read its own mappings";
    }
    free(copy);
}

void clunk_reach_add_range(ClunkReach *reach, ClunkRange range)
{
    if (range.start == range.end)
        return;
    ClunkObject whole;
    bool is_part =
        find_object(reach, range.start, IS_POINTER, &whole) && range.end <= whole.range.end;
    add_object(reach,
               (ClunkObject){.range = range, .kind = is_part ? whole.kind : CLUNK_OBJECT_MIXED});
}

bool clunk_reach_add_pointer(ClunkReach *reach, uintptr_t address)
{
    return address >= CLUNK_PAGE && add_address(reach, address, IS_POINTER);
}

// What was on the stack in an earlier job may be below the floor by now.
void clunk_reach_follow(ClunkReach *reach, ClunkRange object)
{
    scan(reach, clunk_range_avoid(object, object.end - 1, reach->runtime_stack));
}

// A word that led nowhere may be the edge of a mapping that was added later. See Note [Edges].
static void reconsider_words(ClunkReach *reach)
{
    reach->mappings_at_last_scan = reach->mappings.count;
    for (size_t i = 0; i < reach->objects.count; i++)
        reach->objects.items[i].is_scanned = false;
}

// Most large objects are arrays of numbers. A team finds the few slices that may hold pointers.
enum { SLICE_BYTES = 64 << 10, LEAST_SURVEYED_BYTES = 1 << 10 };

typedef struct {
    ClunkRange *items;
    size_t count, capacity;
    unsigned team_size;
} Slices;

// Shortens each slice of a member's share, so that it starts at its first likely pointer.
static void survey_slices(void *context, unsigned member)
{
    const Slices *slices = context;
    size_t end = slices->count * (member + 1) / slices->team_size;
    for (size_t i = slices->count * member / slices->team_size; i < end; i++) {
        ClunkRange slice = slices->items[i];
        while (slice.start < slice.end && !may_be_pointer(read_word(slice.start)))
            slice.start += sizeof(uintptr_t);
        slices->items[i] = slice;
    }
}

static void add_slices(ClunkReach *reach, Slices *slices, ClunkRange range)
{
    ClunkRange words = whole_words(range);
    for (uintptr_t at = words.start; at < words.end && !reach->failure; at += SLICE_BYTES) {
        if (CLUNK_MAKE_ROOM(slices))
            slices->items[slices->count++] =
                clunk_range_overlap(words, (ClunkRange){at, at + SLICE_BYTES});
        else
            reach->failure = out_of_memory;
    }
}

// The list of objects is its own work queue. Large ones are put off until no small ones are left.
static void scan_objects(ClunkReach *reach)
{
    Slices slices = {0};
    size_t bytes = 0;
    for (size_t i = 0; i < reach->objects.count && !reach->failure; i++) {
        ClunkObject object = reach->objects.items[i];
        reach->objects.items[i].is_scanned = true;
        size_t size = clunk_range_size(object.range);
        bool is_plain = !object.is_scanned && clunk_object_is_stable(&object);
        if (is_plain && size < LEAST_SURVEYED_BYTES) {
            scan(reach, object.range);
        } else if (is_plain) {
            add_slices(reach, &slices, object.range);
            bytes += size;
        } else if (!object.is_scanned && object.kind == CLUNK_OBJECT_MAPPING) {
            scan_carefully(reach, object.range);
        }
        if (i + 1 < reach->objects.count)
            continue;
        slices.team_size = clunk_team_size(bytes);
        clunk_team_run(slices.team_size, survey_slices, &slices);
        for (size_t k = 0; k < slices.count; k++)
            scan(reach, slices.items[k]);
        slices.count = bytes = 0;
    }
    free(slices.items);
}

void clunk_reach_close(ClunkReach *reach)
{
    do {
        if (reach->mappings_at_last_scan != reach->mappings.count)
            reconsider_words(reach);
        scan_objects(reach);
    } while (reach->mappings_at_last_scan != reach->mappings.count);
}
