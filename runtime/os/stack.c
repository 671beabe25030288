#include "os/stack.h"

#include "os/mappings.h"

#include <pthread.h>
#include <sys/auxv.h>

static ClunkRange ask_library(void)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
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
    ClunkRange stack = ask_library();
    ClunkMappings mappings = {0};
    ClunkRange main_stack = clunk_mappings_find(&mappings, getauxval(AT_RANDOM));
    clunk_mappings_release(&mappings);
    return clunk_range_has(main_stack, stack.end - 1) ? main_stack : stack;
}

// Complemented, because an image may scan thread-local data and would take these for pointers.
static _Thread_local ClunkRange hidden_stack;

static ClunkRange complement(ClunkRange range)
{
    return (ClunkRange){~range.start, ~range.end};
}

ClunkRange clunk_stack_bounds(uintptr_t frame)
{
    ClunkRange stack = complement(hidden_stack);
    if (!clunk_range_has(stack, frame)) {
        stack = measure();
        hidden_stack = complement(stack);
    }
    return clunk_range_has(stack, frame) ? stack : (ClunkRange){0};
}

bool clunk_stack_has_room(size_t bytes)
{
    static _Thread_local ClunkRange hidden_limits;
    if (!hidden_limits.start)
        hidden_limits = complement(ask_library());
    ClunkRange limits = complement(hidden_limits);
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return clunk_range_has(limits, frame) && frame - limits.start >= bytes;
}
