// The stretches of source that strands run through, and how much of a path lies in each.
#pragma once

#include <clunk/tool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    POINT_START, // Of the thread. It has no site, and nor has the next.
    POINT_EXIT,
    POINT_ENTRY,
    POINT_RETURN,
    POINT_SPAWN,
    POINT_CHILD_START,
    POINT_CHILD_END,
    POINT_SYNC,
    POINT_LOOP,
    POINT_ITERATION_START,
    POINT_ITERATION_END,
    POINT_LOOP_END,
} PointKind;

// Where a strand starts or ends. A library with sites is linked so that dlclose keeps it.
typedef struct {
    const ClunkToolSite *site;
    PointKind kind;
} Point;

typedef struct {
    Point from, to;
    int64_t work;
} Stretch;

typedef struct {
    Stretch *items;
    size_t count;
    uint32_t *slots; // A hash table of indices plus 1.
    size_t slot_count;
} Stretches;

// Returns its index, and adds it if it is new.
size_t clunk_find_stretch(Stretches *stretches, Point from, Point to);
void clunk_free_stretches(Stretches *stretches);

// The longest path from the start of the thread to some point.
typedef struct {
    int64_t span;
    int64_t *shares; // For each stretch by index; 0 from `count` on.
    size_t count, capacity;
} Path;

void clunk_add_share(Path *path, size_t stretch, int64_t time);
void clunk_copy_path(Path *to, const Path *from);

// Ends the program if there is no memory. New items are zeroed.
void *clunk_span_resize(void *items, size_t old_count, size_t count, size_t size);
