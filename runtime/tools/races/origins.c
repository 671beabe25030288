// Numbers the chains of spawns, and the pairs of a chain and an instruction, so that a stamp can
// say where its access was made. If numbers run out, reports show less.
#include "tools/races/detector.h"

enum { MAX_CHAINS = 1 << (64 - ADDRESS_BITS) };

static unsigned add_chain(Detector *detector, unsigned parent, const Frame *frame,
                          const ClunkToolSite *spawn)
{
    if (detector->chains.count == MAX_CHAINS)
        return parent;
    *ARRAY_ADD(&detector->arena, detector->chains) =
        (Chain){spawn, frame->site, parent, .is_loop = spawn == frame->site};
    return (unsigned)detector->chains.count - 1;
}

static unsigned extend(Detector *detector, unsigned parent, const Frame *frame,
                       const ClunkToolSite *spawn)
{
    const Slot *known = clunk_table_find(&detector->chain_numbers, (uintptr_t)spawn, parent);
    if (known)
        return (unsigned)known->value;
    // A recursion takes the place of its earlier turn, or there would be a chain for each task.
    unsigned turn = parent;
    while (turn && detector->chains.items[turn].frame != frame->site)
        turn = detector->chains.items[turn].parent;
    unsigned chain = turn ? extend(detector, detector->chains.items[turn].parent, frame, spawn)
                          : add_chain(detector, parent, frame, spawn);
    clunk_table_add(&detector->arena, &detector->chain_numbers, (uintptr_t)spawn, parent)->value =
        chain;
    return chain;
}

unsigned clunk_extend_chain(Detector *detector, const Frame *frame, const ClunkToolSite *spawn)
{
    return extend(detector, frame->chain, frame, spawn);
}

uint64_t clunk_number_origin(Detector *detector, Origin origin)
{
    if (detector->origins.count >= TICK / 2)
        origin = code_of(origin);
    Slot *slot = clunk_table_add(&detector->arena, &detector->origin_numbers, origin, 0);
    if (!slot->value) {
        slot->value = detector->origins.count;
        *ARRAY_ADD(&detector->arena, detector->origins) = origin;
    }
    return slot->value;
}
