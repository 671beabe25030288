#include "tools/span/meter.h"

#include <stdlib.h>

// In nanoseconds. It is OpenCilk's figure, so that burdened spans can be compared with theirs.
enum { BURDEN = 6250 };

void clunk_meter_start(Meter *meter)
{
    *meter = (Meter){.is_started = true, .start = {NULL, POINT_START}};
    clunk_stopwatch_start(&meter->watch);
}

wsp_t clunk_meter_read(Meter *meter)
{
    int64_t lap = clunk_stopwatch_lap(&meter->watch);
    meter->strand_time += lap;
    return (wsp_t){meter->work += lap, meter->path.span += lap, meter->burdened_span += lap};
}

static void end_strand(Meter *meter, const ClunkToolSite *site, PointKind kind)
{
    clunk_meter_read(meter);
    int64_t time = meter->strand_time;
    size_t stretch = clunk_find_stretch(&meter->stretches, meter->start, (Point){site, kind});
    meter->stretches.items[stretch].work += time;
    clunk_add_share(&meter->path, stretch, time);
    meter->strand_time = 0;
    meter->start = (Point){site, kind};
}

static void swap_paths(Path *a, Path *b)
{
    Path first = *a;
    *a = *b;
    *b = first;
}

static void fork_path(Meter *meter, Frame *frame, const ClunkToolSite *site)
{
    clunk_copy_path(&frame->at_spawn, &meter->path);
    frame->work_at_spawn = meter->work;
    frame->burdened_at_spawn = meter->burdened_span;
    frame->child = site;
    meter->start = (Point){site, frame->is_loop ? POINT_ITERATION_START : POINT_CHILD_START};
}

// Goes back to where the child was spawned.
static void finish_child(Meter *meter, Frame *frame)
{
    if (!frame->child)
        return;
    end_strand(meter, frame->child, frame->is_loop ? POINT_ITERATION_END : POINT_CHILD_END);
    if (meter->path.span > frame->longest.span)
        swap_paths(&meter->path, &frame->longest);
    swap_paths(&meter->path, &frame->at_spawn);
    if (meter->burdened_span + BURDEN > frame->longest_burdened)
        frame->longest_burdened = meter->burdened_span + BURDEN;
    meter->burdened_span = frame->burdened_at_spawn + (frame->is_loop ? 0 : BURDEN);
    meter->start = (Point){frame->child, POINT_SPAWN};
    frame->child = NULL;
}

static void join_paths(Meter *meter, Frame *frame)
{
    if (frame->longest.span > meter->path.span)
        swap_paths(&meter->path, &frame->longest);
    if (frame->longest_burdened > meter->burdened_span)
        meter->burdened_span = frame->longest_burdened;
    frame->longest.span = frame->longest_burdened = 0;
}

static void pop_frame(Meter *meter)
{
    Frame *frame = &meter->frames[--meter->depth];
    finish_child(meter, frame);
    if (!frame->is_loop)
        end_strand(meter, frame->site, POINT_RETURN);
    join_paths(meter, frame);
    if (!frame->is_loop)
        return;
    // A loop counts as a balanced tree of spawns.
    for (unsigned long rest = frame->iterations; rest > 1; rest /= 2)
        meter->burdened_span += BURDEN;
    meter->start = (Point){frame->site, POINT_LOOP_END};
}

// A longjmp may have left frames above it.
static Frame *find_frame(Meter *meter, ClunkToolFrame frame)
{
    while (meter->depth > frame + 1)
        pop_frame(meter);
    return &meter->frames[frame];
}

ClunkToolFrame clunk_meter_enter(Meter *meter, const ClunkToolSite *site, bool is_loop)
{
    end_strand(meter, site, is_loop ? POINT_LOOP : POINT_ENTRY);
    if (meter->depth == meter->capacity) {
        meter->capacity = 2 * meter->depth + 1;
        meter->frames =
            clunk_span_resize(meter->frames, meter->depth, meter->capacity, sizeof(Frame));
    }
    Frame *frame = &meter->frames[meter->depth];
    frame->site = site;
    frame->is_loop = is_loop;
    frame->iterations = frame->group = 0;
    return meter->depth++;
}

void clunk_meter_sync(Meter *meter, ClunkToolFrame frame, const ClunkToolSite *site)
{
    Frame *own = find_frame(meter, frame);
    finish_child(meter, own);
    end_strand(meter, site, POINT_SYNC);
    join_paths(meter, own);
}

void clunk_meter_leave(Meter *meter, ClunkToolFrame frame)
{
    while (meter->depth > frame)
        pop_frame(meter);
}

void clunk_meter_begin_child(Meter *meter, ClunkToolFrame frame, const ClunkToolSite *site)
{
    Frame *parent = find_frame(meter, frame);
    finish_child(meter, parent);
    end_strand(meter, site, POINT_SPAWN);
    fork_path(meter, parent, site);
}

void clunk_meter_end_child(Meter *meter, ClunkToolFrame frame)
{
    finish_child(meter, find_frame(meter, frame));
}

// An iteration may take less than a reading of the clock. So quick ones run in groups, which count
// as serial, as a scheduler's chunks are. A group is a small part of what has run before it, so a
// few long iterations after a few quick ones are still told apart.
static unsigned long choose_group(const Frame *loop, int64_t last_time)
{
    enum { QUICK_GROUP = 1000, SLOW_GROUP = 4000, MAX_GROUP = 128, MIN_GROUPS = 4 };
    if (!loop->group || last_time > SLOW_GROUP)
        return 1;
    unsigned long group = last_time < QUICK_GROUP ? 2 * loop->group : loop->group;
    unsigned long limit = 1 + loop->iterations / MIN_GROUPS;
    limit = limit < MAX_GROUP ? limit : MAX_GROUP;
    return group < limit ? group : limit;
}

unsigned long clunk_meter_begin_iterations(Meter *meter, ClunkToolFrame frame)
{
    Frame *loop = find_frame(meter, frame);
    finish_child(meter, loop);
    loop->group = choose_group(loop, meter->work - loop->work_at_spawn);
    loop->iterations += loop->group;
    fork_path(meter, loop, loop->site);
    return loop->group;
}

wsp_t clunk_meter_stop(Meter *meter)
{
    clunk_meter_leave(meter, 0);
    end_strand(meter, NULL, POINT_EXIT);
    return (wsp_t){meter->work, meter->path.span, meter->burdened_span};
}

void clunk_meter_free(Meter *meter)
{
    for (size_t i = 0; i < meter->capacity; i++) {
        free(meter->frames[i].at_spawn.shares);
        free(meter->frames[i].longest.shares);
    }
    free(meter->frames);
    free(meter->path.shares);
    clunk_free_stretches(&meter->stretches);
    *meter = (Meter){0};
}
