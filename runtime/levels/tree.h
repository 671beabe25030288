// The host's record of the unfinished part of the spawn tree.
#pragma once

#include "levels/spec.h"

#include <sys/queue.h>

// The children of the tasks that spawned in one launch, or else the roots. Task i is a child of
// parent i / spawn_count.
typedef struct ClunkLevel {
    LIST_ENTRY(ClunkLevel) link;
    struct ClunkLevel *above;        // Has the parents among its tasks; NULL for the roots.
    struct ClunkLevel *next_waiting; // In the tree's stack.
    size_t task_count, launched_count;
    size_t unfinished_parents;
    size_t bytes;
    char *arguments; // An array for each argument, one after another.
    char *results;
    struct ClunkParent {
        size_t task; // Among those of the level above, where its result also holds its own term.
        unsigned unfinished_children;
    } *parents;
} ClunkLevel;

// Consecutive tasks of a level.
typedef struct {
    ClunkLevel *level;
    size_t first, count;
} ClunkSection;

typedef struct {
    const ClunkSpec *spec;
    LIST_HEAD(, ClunkLevel) levels;
    ClunkLevel *waiting; // The deepest level with tasks to launch.
    size_t waiting_count, bytes;
} ClunkTree;

// The caller fills in the arguments, and for each parent its task. NULL when out of memory.
ClunkLevel *clunk_tree_add_level(ClunkTree *tree, ClunkLevel *above, size_t parent_count);
// What that costs for each parent.
size_t clunk_tree_bytes_per_parent(const ClunkSpec *spec);

char *clunk_level_argument(const ClunkSpec *spec, const ClunkLevel *level, size_t argument,
                           size_t task);

// Takes up to `width` tasks from the deepest level that has any. The count is 0 if none has.
ClunkSection clunk_tree_take(ClunkTree *tree, size_t width);

// Reports that a task's result is final. Reduces each ancestor that this completes, and frees the
// levels that it leaves with nothing to do, except the roots'.
void clunk_tree_finish_task(ClunkTree *tree, ClunkLevel *level, size_t task);

void clunk_tree_release(ClunkTree *tree);
