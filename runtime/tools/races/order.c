// The hooks of <clunk/tool.h>, which keep the intervals of Note [Series and parallel]. A
// ClunkToolFrame is the number of frames up to and including that one.
#include "tools/races/detector.h"
#include "tools/races/real.h"

#define STACK_BOTTOM ((uintptr_t)CLUNK_FRAME_TOP())

void clunk_update_checking(Detector *detector)
{
    size_t count = detector->intervals.count;
    const Interval *intervals = detector->intervals.items;
    detector->parallel_start = count ? intervals[0].start : 0;
    detector->parallel_length = count ? intervals[count - 1].end - intervals[0].start : 0;
    detector->first_end = count ? intervals[0].end : 0;
    detector->last_start = count ? intervals[count - 1].start : 0;
    // Otherwise the strand is in series with all that is before it and after it.
    bool may_race = count || detector->running_children;
    bool is_enabled = !clunk_thread.disabled_count && !clunk_thread.is_in_handler;
    clunk_thread.checking = may_race && is_enabled ? detector : NULL;
}

// The stamp is not before the first interval, and is before the last.
Relation clunk_search_intervals(Detector *detector, Stamp stamp)
{
    const Interval *found = detector->intervals.items;
    for (size_t count = detector->intervals.count; count > 1; count -= count / 2)
        found += found[count / 2].start <= stamp ? count / 2 : 0;
    Relation relation = stamp < found->end ? IN_PARALLEL : IN_SERIES;
    detector->relations[stamp / TICK % RELATION_COUNT] =
        (stamp & -(Stamp)TICK) | detector->epoch | relation;
    return relation;
}

static void begin_epoch(Detector *detector)
{
    detector->epoch = (detector->epoch + NOT_KNOWN) % TICK;
    if (!detector->epoch)
        real_memset(detector->relations, 0, sizeof detector->relations);
}

bool clunk_precedes_inlet(const Detector *detector, Stamp stamp)
{
    for (size_t i = detector->frames.count; i-- > 0;) {
        const Frame *frame = &detector->frames.items[i];
        if (frame->entered <= stamp)
            return frame->is_in_inlet;
    }
    return false;
}

static void begin_child(Detector *detector, Frame *frame, const ClunkToolSite *site)
{
    frame->extends_interval =
        !detector->has_recorded && detector->intervals.count > frame->first_interval;
    frame->child_start = frame->switched = detector->now += TICK;
    detector->chain_bits = (Origin)clunk_extend_chain(detector, frame, site) << ADDRESS_BITS;
    detector->running_children++;
}

// The next child or the parent starts at the new time.
static void close_interval(Detector *detector, Frame *frame)
{
    frame->switched = detector->now += TICK;
    if (frame->extends_interval)
        ARRAY_LAST(detector->intervals).end = detector->now;
    else
        *ARRAY_ADD(&detector->arena, detector->intervals) =
            (Interval){frame->child_start, detector->now};
    detector->has_recorded = false;
    if (detector->held.count)
        clunk_drop_guesses(detector, frame->child_start);
}

static void return_to_parent(Detector *detector, Frame *frame)
{
    frame->is_in_inlet = false;
    if (!frame->child_start)
        return;
    close_interval(detector, frame);
    frame->child_start = 0;
    detector->chain_bits = (Origin)frame->chain << ADDRESS_BITS;
    detector->running_children--;
}

static void sync_frame(Detector *detector, Frame *frame)
{
    return_to_parent(detector, frame);
    if (detector->intervals.count == frame->first_interval)
        return;
    detector->intervals.count = frame->first_interval;
    begin_epoch(detector);
    detector->has_recorded = true; // Perhaps by its children, which the outer frame cannot tell.
}

static void leave_frames(Detector *detector, size_t depth)
{
    while (detector->frames.count > depth) {
        Frame *frame = &ARRAY_LAST(detector->frames);
        sync_frame(detector, frame);
        detector->variables.count = frame->first_variable;
        detector->frames.count--;
    }
}

void clunk_unwind(Detector *detector, size_t depth, Stamp time)
{
    leave_frames(detector, depth);
    if (detector->frames.count && ARRAY_LAST(detector->frames).child_start > time)
        sync_frame(detector, &ARRAY_LAST(detector->frames));
    clunk_update_checking(detector);
}

static ClunkToolFrame enter(const ClunkToolSite *site, void *top, uintptr_t bottom)
{
    Detector *detector = clunk_thread.detector ? clunk_thread.detector : clunk_create_detector();
    if (!detector->frames.count)
        detector->stack_top = (uintptr_t)top;
    detector->now += TICK;
    *ARRAY_ADD(&detector->arena, detector->frames) =
        (Frame){.site = site,
                .top = (uintptr_t)top,
                .first_bottom = bottom,
                .bottom = bottom,
                .entered = detector->now,
                .switched = detector->now,
                .first_interval = detector->intervals.count,
                .first_variable = detector->variables.count,
                .chain = (unsigned)(detector->chain_bits >> ADDRESS_BITS)};
    return detector->frames.count;
}

// Makes it the innermost. Only a switch of stacks, as by swapcontext, can make frames be missing.
static Frame *resume(ClunkToolFrame depth, uintptr_t bottom)
{
    static const ClunkToolSite unknown = {"?", "?", 0};
    while (UNLIKELY(!clunk_thread.detector || clunk_thread.detector->frames.count < depth))
        enter(&unknown, NULL, bottom);
    Detector *detector = clunk_thread.detector;
    if (UNLIKELY(detector->frames.count > depth))
        leave_frames(detector, depth);
    ARRAY_LAST(detector->frames).bottom = bottom;
    return &ARRAY_LAST(detector->frames);
}

ClunkToolFrame clunk_tool_enter(const ClunkToolSite *site, void *top)
{
    return enter(site, top, STACK_BOTTOM);
}

ClunkToolFrame clunk_tool_enter_loop(const ClunkToolSite *site, void *top)
{
    return enter(site, top, STACK_BOTTOM);
}

void clunk_tool_sync(ClunkToolFrame depth, const ClunkToolSite *site)
{
    (void)site;
    Frame *frame = resume(depth, STACK_BOTTOM);
    sync_frame(clunk_thread.detector, frame);
    clunk_update_checking(clunk_thread.detector);
}

void clunk_tool_leave(ClunkToolFrame depth)
{
    if (!clunk_thread.detector)
        return;
    leave_frames(clunk_thread.detector, depth - 1);
    clunk_update_checking(clunk_thread.detector);
}

void clunk_tool_leave_loop(ClunkToolFrame depth, unsigned long unused)
{
    (void)unused;
    clunk_tool_leave(depth);
}

void clunk_tool_begin_child(ClunkToolFrame depth, const ClunkToolSite *site)
{
    Frame *frame = resume(depth, STACK_BOTTOM);
    return_to_parent(clunk_thread.detector, frame);
    begin_child(clunk_thread.detector, frame, site);
    clunk_update_checking(clunk_thread.detector);
}

void clunk_tool_end_child(ClunkToolFrame depth)
{
    Frame *frame = resume(depth, STACK_BOTTOM);
    return_to_parent(clunk_thread.detector, frame);
    clunk_update_checking(clunk_thread.detector);
}

// An inlet is a part of the parent, but may use what the children have done.
void clunk_tool_begin_inlet(ClunkToolFrame depth)
{
    clunk_tool_end_child(depth);
    ARRAY_LAST(clunk_thread.detector->frames).is_in_inlet = true;
}

unsigned long clunk_tool_begin_iterations(ClunkToolFrame depth)
{
    Frame *frame = resume(depth, STACK_BOTTOM);
    Detector *detector = clunk_thread.detector;
    if (frame->child_start) {
        close_interval(detector, frame);
        frame->child_start = detector->now;
        frame->extends_interval = true;
    } else {
        begin_child(detector, frame, frame->site);
    }
    clunk_update_checking(detector);
    return 1;
}
