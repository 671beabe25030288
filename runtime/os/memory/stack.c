#include "os/memory/stack.h"

#include "os/context.h"
#include "os/memory/mappings.h"

#include <sys/auxv.h>

ClunkRange clunk_stack_limits(pthread_t thread)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(thread, &attributes) != 0)
        return (ClunkRange){0};
    void *lowest;
    size_t size;
    ClunkRange stack = {0};
    if (pthread_attr_getstack(&attributes, &lowest, &size) == 0)
        stack = clunk_range(lowest, size);
    pthread_attr_destroy(&attributes);
    return stack;
}

// For the main thread the library leaves out what the kernel put above the first frame, and counts
// all the room to grow, which without a limit takes in the future heap.
static ClunkRange measure(void)
{
    ClunkRange stack = clunk_stack_limits(pthread_self());
    ClunkMappings mappings = {0};
    ClunkRange main_stack = clunk_mappings_find(&mappings, getauxval(AT_RANDOM));
    clunk_mappings_release(&mappings);
    return clunk_range_has(main_stack, stack.end - 1) ? main_stack : stack;
}

static ClunkRange complement(ClunkRange range)
{
    return (ClunkRange){~range.start, ~range.end};
}

ClunkRange clunk_stack_bounds(uintptr_t frame)
{
    ClunkKnownStack *known = &clunk_os_thread.stack;
    ClunkRange stack = complement(known->bounds);
    if (!clunk_range_has(stack, frame)) {
        stack = measure();
        known->bounds = complement(stack);
    }
    return clunk_range_has(stack, frame) ? stack : (ClunkRange){0};
}

bool clunk_stack_has_room(size_t bytes)
{
    ClunkKnownStack *known = &clunk_os_thread.stack;
    if (!known->limits.start)
        known->limits = complement(clunk_stack_limits(pthread_self()));
    ClunkRange limits = complement(known->limits);
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return clunk_range_has(limits, frame) && frame - limits.start >= bytes;
}
