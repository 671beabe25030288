// The views of reducers that one stretch of the serial order has made.
//
// A spawned child takes over its parent's views, and the parent goes on with none. The sync merges
// them again, from the earliest to the latest.
#pragma once

#include <clunk/holds.h>
#include <stdbool.h>

typedef struct ClunkViews ClunkViews;

// The running strand's. NULL in the leftmost strand, whose views are the reducers themselves.
extern CLUNK_THREAD_LOCAL ClunkViews *clunk_views;

// What any other strand has until it touches a reducer.
#define CLUNK_NO_VIEWS ((ClunkViews *)1)

// Uses up both. `later` is not the leftmost strand's. The callbacks that this runs may spawn.
ClunkViews *clunk_views_merge(ClunkViews *earlier, ClunkViews *later);

// For a strand that is dropped, and whose reducers may be gone.
void clunk_views_discard(ClunkViews *views);

// Whether the program has a reducer whose result may depend on how its updates are grouped.
extern bool clunk_has_inexact_reducers;
