// A task group: the section of a level that is on the device, and the arrays that carry it.
#pragma once

#include "levels/tree.h"

#include <semaphore.h>

typedef struct {
    ClunkSpec *spec;
    cl_kernel kernel;
    size_t max_width; // That the device's memory allows.
    size_t work_group_size;
    cl_event marker;  // Follows the launch under way.
    sem_t *has_ended; // Posted by the marker's callback.
    // Read back from the device; they have room for `width` tasks.
    size_t width;
    cl_int *spawn_flags;
    char *child_arguments; // One argument's.
} ClunkGroup;

// All of these leave their messages in the spec's context.

// Checks the spec against its kernel, and copies the parameters in. Close it also on failure.
ClunkCode clunk_group_open(ClunkGroup *group, ClunkSpec *spec);
ClunkCode clunk_group_copy_back(ClunkGroup *group);
void clunk_group_close(ClunkGroup *group);

// Returns without waiting. After CLUNK_OK, clunk_group_wait must follow.
ClunkCode clunk_group_launch(ClunkGroup *group, ClunkSection section);
// Then reads the spawn flags, and the results into the section's level.
ClunkCode clunk_group_wait(ClunkGroup *group, ClunkSection section);
// Reads one argument of the children of the group's first `count` tasks.
ClunkCode clunk_group_read_children(ClunkGroup *group, size_t argument, size_t count);
