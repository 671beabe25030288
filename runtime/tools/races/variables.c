// Tells when the object at an address on the stack was born, so that no stack is ever cleared.
//
// After inlining, the locals of a child may lie among its parent's. So clunkcc announces every
// variable that a frame may share with its children, and has the host compiler give each its own
// bytes. Anything else is no older than the strand that the nearest frame above it is running.
#include "tools/races/detector.h"
#include "tools/races/real.h"

static const Variable *search(const Detector *detector, size_t first, size_t end, uintptr_t address)
{
    for (size_t i = end; i-- > first;) {
        const Variable *variable = &detector->variables.items[i];
        if (address >= variable->start && address < variable->end)
            return variable;
    }
    return NULL;
}

// A loop may declare either kind again.
void clunk_races_add_variable(void *address, size_t size, const char *name,
                              const ClunkToolSite *site)
{
    Detector *detector = clunk_thread.detector;
    if (!detector || !detector->frames.count || !size)
        return;
    Frame *frame = &ARRAY_LAST(detector->frames);
    Variable variable = {
        (uintptr_t)address, (uintptr_t)address + size, frame->entered, true, name, site};
    if (variable.start < frame->first_bottom) {
        // It is from alloca or has a variable length, so others may have had its place.
        variable.born = detector->now;
        variable.is_fixed = false;
        frame->bottom = (uintptr_t)CLUNK_FRAME_TOP();
        while (detector->variables.count > frame->first_variable &&
               ARRAY_LAST(detector->variables).start < variable.end)
            detector->variables.count--;
    } else if (search(detector, frame->first_variable, detector->variables.count, variable.start)) {
        return;
    }
    *ARRAY_ADD(&detector->arena, detector->variables) = variable;
}

// The innermost one whose C function starts above the address.
static const Frame *frame_above(const Detector *detector, uintptr_t address)
{
    const Frame *found = detector->frames.items;
    if (ARRAY_LAST(detector->frames).top > address)
        return &ARRAY_LAST(detector->frames);
    for (size_t count = detector->frames.count; count > 1; count -= count / 2)
        found += found[count / 2].top > address ? count / 2 : 0;
    return found;
}

Stamp clunk_stack_birth(Detector *detector, uintptr_t address)
{
    const Frame *last = frame_above(detector, address), *first = last;
    if (address < last->bottom)
        return last->switched;
    while (first > detector->frames.items && first[-1].top == last->top)
        first--;
    size_t end =
        last == &ARRAY_LAST(detector->frames) ? detector->variables.count : last[1].first_variable;
    const Variable *variable = search(detector, first->first_variable, end, address);
    if (!variable)
        return last->switched;
    detector->variable_hints[address / 8 % HINT_COUNT] =
        (unsigned)(variable - detector->variables.items);
    return variable->born;
}

const Variable *clunk_find_variable(const Detector *detector, uintptr_t address)
{
    return search(detector, 0, detector->variables.count, address);
}

void clunk_races_copy_unchecked(void *target, const void *source, size_t size)
{
    real_memcpy(target, source, size);
}
