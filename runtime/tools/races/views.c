// In the elision a reducer is its own only view. But a strand that looks it up would have got
// another than the strands parallel to it, so what they did before that lookup cannot race with it.
//
// Note [Objects behind views]
// The same goes for the objects that the view leads to, such as a buffer or the nodes of a list.
// Finding that out may take a walk of the whole heap, so two instructions stay excused while they
// meet in the same object. In another, they are excused without a search only if searches are over
// their budget, which grows with each meeting. So a long list takes linear time.
#include "tools/races/detector.h"
#include "tools/races/real.h"

// In words that are searched.
enum { FIRST_BUDGET = 1 << 24, BUDGET_PER_MEETING = 16, COST_OF_SYSTEM_CALLS = 1024 };

void clunk_races_look_up(void *reducer, size_t size)
{
    Detector *detector = clunk_thread.detector;
    if (!detector || !detector->intervals.count || !reducer)
        return;
    if (!detector->last_view || detector->last_view->key != (uintptr_t)reducer)
        detector->last_view =
            clunk_table_add(&detector->arena, &detector->views, (uintptr_t)reducer, 0);
    detector->last_view->value = size;
    detector->last_view->detail = detector->last_lookup = detector->now;
}

static bool is_new_view(const Slot *view, uintptr_t address, Stamp earlier)
{
    return view && address - view->key < view->value && view->detail > earlier;
}

bool clunk_is_last_view(const Detector *detector, uintptr_t address, Stamp earlier)
{
    return is_new_view(detector->last_view, address, earlier);
}

bool clunk_is_any_view(Detector *detector, uintptr_t address, Stamp earlier)
{
    if (is_new_view(clunk_table_find(&detector->views, address, 0), address, earlier))
        return true;
    FOR_EACH_SLOT(view, detector->views)
    if (is_new_view(view, address, earlier)) {
        detector->last_view = view;
        return true;
    }
    return false;
}

// A view may have been in memory that is now unmapped.
static bool is_mapped(uintptr_t start, size_t size)
{
    uintptr_t offset = start % (uintptr_t)getpagesize();
    return msync((void *)(start - offset), size + offset, MS_ASYNC) == 0;
}

// A conservative search, breadth first.
static bool views_lead_to(Detector *detector, Extent object, Stamp earlier)
{
    Arena arena = {0};
    Table seen = {0};
    ARRAY(HeapBlock) pending = {0};
    FOR_EACH_SLOT(view, detector->views)
    if (view->detail > earlier && is_mapped(view->key, view->value))
        *ARRAY_ADD(&arena, pending) = (HeapBlock){.start = view->key, .size = view->value};
    detector->search_debt +=
        (long)(detector->views.capacity + pending.count * COST_OF_SYSTEM_CALLS);
    bool is_found = false;
    for (size_t i = 0; i < pending.count && !is_found; i++) {
        HeapBlock source = pending.items[i];
        for (size_t k = 0; k < source.size / sizeof(uintptr_t) && !is_found; k++) {
            uintptr_t word;
            real_memcpy(&word, (const char *)source.start + k * sizeof word, sizeof word);
            is_found = word - object.start < object.size;
            detector->search_debt++;
            HeapBlock target = clunk_block_at(word);
            if (target.start && !clunk_table_add(&arena, &seen, word, 0)->value++)
                *ARRAY_ADD(&arena, pending) = target;
        }
    }
    clunk_arena_destroy(&arena);
    return is_found;
}

bool clunk_stays_excused(Detector *detector, const Access *access, uintptr_t address, Stamp earlier)
{
    const Slot *pair = clunk_table_find(&detector->excused_pairs, access->code,
                                        code_of(origin_of(detector, earlier)));
    if (!pair || detector->last_lookup <= earlier)
        return false;
    if (detector->search_debt > 0)
        detector->search_debt -= BUDGET_PER_MEETING;
    return address - pair->value < pair->detail || detector->search_debt > FIRST_BUDGET;
}

bool clunk_excuse(Detector *detector, const Access *access, Extent object, Stamp earlier)
{
    if (detector->last_lookup <= earlier || !views_lead_to(detector, object, earlier))
        return false;
    Slot *pair = clunk_table_add(&detector->arena, &detector->excused_pairs, access->code,
                                 code_of(origin_of(detector, earlier)));
    pair->value = object.start;
    pair->detail = object.size;
    return true;
}
