// The scheduler. A round is one launch: each worker resumes its stack or takes a task from the
// queue, and runs depth first. Once enough workers are idle, the others queue their oldest frames
// for the next round, park their stacks and leave. Nobody ever waits for anybody.

// The program's frame machines. Returns when the top of the window needs the scheduler.
CLUNK_INLINE void clunk_run_machines(Worker *w);

// The views of the strand that comes first in serial order: the reducers themselves.
#define CLUNK_LEFTMOST_VIEWS 1

// Returns the frame to go on with, or 0.
CLUNK_INLINE ClunkBlock clunk_take(Worker *w)
{
    global ClunkWord *taken = &CLUNK_ROUND(w, 0)->taken;
    uint position = w->queue_count ? atomic_inc(taken) : 0;
    if (position >= w->queue_count)
        return 0;
    uint entry = w->queue[(w->queue_first + position) & w->launch.queue_mask];
    return entry & 1 ? CLUNK_JOIN(w, entry - 1)->frame : entry;
}

// The oldest frame has returned. Returns the frame to go on with, or 0.
CLUNK_INLINE ClunkBlock clunk_finish(Worker *w)
{
    if (!w->link || w->link & 1)
        return w->link & ~1u;
    global ClunkReceipt *receipt = CLUNK_RECEIPT(w, w->link);
    ClunkBlock join = receipt->join;
#pragma unroll 16
    for (int i = 0; i < CLUNK_RESULT_WORDS; i++)
        receipt->result[i] = w->result[i];
#if CLUNK_USES_VIEWS
    receipt->views = w->views;
#endif
#if CLUNK_USES_ABORT
    clunk_fence();
    atomic_xchg(&receipt->finished, w->launch.round + 1);
#endif
    clunk_fence();
    if (atomic_inc(&CLUNK_JOIN(w, join)->balance) != -1)
        return 0;
    if (!CLUNK_COHERENT) {
        clunk_enqueue(w, join + 1);
        return 0;
    }
    clunk_fence();
    return CLUNK_JOIN(w, join)->frame;
}

// The only frame is at a sync. Returns it if its children have finished already, or 0.
CLUNK_INLINE ClunkBlock clunk_wait(Worker *w)
{
    global ClunkJoin *join = CLUNK_JOIN(w, w->join);
    int awaited = CLUNK_TOP_POINT(w) & CLUNK_WAKES_EARLY ? 1 : join->outstanding;
    ClunkBlock frame = clunk_pop_frame(w, w->link, w->join);
    if (w->stopped)
        return 0;
    join->outstanding -= awaited;
    join->frame = frame;
    clunk_fence();
    if (atomic_sub(&join->balance, awaited) < awaited)
        return 0;
    if (!CLUNK_COHERENT) {
        clunk_enqueue(w, frame);
        return 0;
    }
    clunk_fence();
    return frame;
}

// The window holds a parent at a spawn and the child's start. The child is queued instead.
CLUNK_INLINE void clunk_queue_child(Worker *w, uint spawn)
{
    ClunkBlock receipt = clunk_new_receipt(w, spawn);
    clunk_enqueue(w, clunk_pop_frame(w, receipt, 0));
    for (int i = 0; i < min(CLUNK_POINT_WORDS(spawn) - 1, CLUNK_CAPTURED_WORDS) && !w->stopped; i++)
        CLUNK_RECEIPT(w, receipt)->captured[i] = CLUNK_WINDOW(w, 1 + i);
    CLUNK_TOP_POINT(w) = spawn + CLUNK_STOLEN - CLUNK_SPAWN;
}

// The window holds a caller and its callee's start. Moving the caller to the pool makes the callee
// the oldest frame, whose children can be queued.
CLUNK_INLINE void clunk_set_caller_aside(Worker *w)
{
    int end = w->top, callee = w->top -= CLUNK_POINT_WORDS(CLUNK_TOP_POINT(w));
    w->link = clunk_pop_frame(w, w->link, w->join) + 1;
    w->join = 0;
    while (callee < end)
        CLUNK_WINDOW(w, w->top++) = CLUNK_WINDOW(w, callee++);
}

// An activation has yielded at its start. Returns whether that was to spread work.
CLUNK_INLINE bool clunk_spread_work(Worker *w)
{
    int start = w->top - CLUNK_POINT_WORDS(CLUNK_TOP_POINT(w));
    uint parent = CLUNK_WINDOW(w, start - 1);
    if (w->spill_top > w->spill_bottom || start == 1 || start - CLUNK_POINT_WORDS(parent) != 1)
        return false;
    bool is_spawn = CLUNK_POINT_KIND(parent) == CLUNK_SPAWN;
    if (!w->fan_out && !(is_spawn && w->join && parent & CLUNK_ORDERED))
        return false;
    if (is_spawn)
        clunk_queue_child(w, parent);
    else
        clunk_set_caller_aside(w);
    w->fan_out = sub_sat(w->fan_out, 1u);
    return w->fan_out;
}

#if CLUNK_USES_ABORT
// Drops the stack. What is left is to return, or first to wait for the children that run elsewhere.
CLUNK_INLINE void clunk_abandon(Worker *w)
{
    w->top = 1;
    w->spill_bottom = w->spill_top = 0;
    if (w->join && CLUNK_JOIN(w, w->join)->outstanding)
        CLUNK_WINDOW(w, w->top++) = CLUNK_POINT(0, CLUNK_WAIT, 1);
    else if (w->join)
        while (clunk_next_receipt(w))
            continue;
}
#endif

// Runs for up to one burst.
CLUNK_INLINE void clunk_run(Worker *w)
{
    if (w->top == 1)
        clunk_refill(w);
#if CLUNK_USES_ABORT
    if (clunk_is_aborted(w)) {
        clunk_abandon(w);
        return;
    }
#endif
    int oldest = w->spill_top == w->spill_bottom ? 1 : CLUNK_NOWHERE;
    w->home = w->join ? oldest : CLUNK_NOWHERE;
    w->fan_out_at = w->fan_out ? oldest : CLUNK_NOWHERE;
    w->limit = CLUNK_WINDOW_LIMIT;
    w->burst_end = CLUNK_NOW(w) + w->launch.policy.burst;
    clunk_run_machines(w);
    if (clunk_has_faulted(w))
        clunk_stop(w, CLUNK_STOP_BAD_ADDRESS, w->fault);
}

// Returns how many frames to give away if the round is over, and otherwise -1.
CLUNK_INLINE int clunk_check_round(Worker *w, uint began, bool is_spreading)
{
    ClunkPolicy policy = w->launch.policy;
    uint idle = CLUNK_PEEK(CLUNK_ROUND(w, 0)->idle), elapsed = CLUNK_NOW(w) - began;
    if (idle & CLUNK_HALTED)
        return 0;
    uint busy = get_global_size(0) - idle;
    if (idle >= policy.idle_limit && elapsed >= policy.quantum && !is_spreading)
        return max(1u, (policy.share * idle + busy - 1) / busy);
    return elapsed >= policy.budget ? 0 : -1;
}

// Empties the window, and gives away up to `shared` frames. A full stack gives away all but the
// window, so depth is limited only by the pool.
CLUNK_INLINE void clunk_put_aside(Worker *w, uint shared)
{
    uint size = clunk_spilled_size(w);
    bool is_full = w->spill_top + size > CLUNK_SPILL_WORDS;
    for (int pass = !is_full; pass < 2 && !w->stopped; pass++) {
        if (pass)
            clunk_spill(w, size);
        clunk_give_away(w, pass ? shared : UINT_MAX);
    }
}

// Returns whether the worker still has a stack when its round is over.
CLUNK_INLINE bool clunk_work(Worker *w, bool is_busy)
{
    uint began = CLUNK_NOW(w);
    for (ClunkBlock next = 0;;) {
        if (!is_busy && !next && !(next = clunk_take(w))) {
            atomic_inc(&CLUNK_ROUND(w, 0)->idle);
            return false;
        }
        if (next)
            clunk_adopt_frame(w, next);
        clunk_run(w);
        if (w->stopped)
            return false;

        uint point = CLUNK_TOP_POINT(w), kind = CLUNK_POINT_KIND(point);
        is_busy = kind == CLUNK_BOTTOM ? w->spill_top > w->spill_bottom : kind != CLUNK_WAIT;
        next = is_busy ? 0 : kind == CLUNK_WAIT ? clunk_wait(w) : clunk_finish(w);
        CLUNK_SPEND(w, 64);
        // A result that is on its way to a caller is in no frame, so the worker cannot leave.
        if (next || (is_busy && kind == CLUNK_BOTTOM))
            continue;

        bool is_spreading = kind == CLUNK_START && clunk_spread_work(w);
        int shared = clunk_check_round(w, began, is_spreading);
        if (is_busy &&
            (shared >= 0 || w->top - CLUNK_POINT_WORDS(CLUNK_TOP_POINT(w)) > CLUNK_WINDOW_LIMIT))
            clunk_put_aside(w, max(shared, 0));
        if (w->stopped || (shared >= 0 && is_busy))
            return true;
        if (shared >= 0 && CLUNK_PEEK(CLUNK_ROUND(w, 0)->taken) < w->queue_count)
            return false;
    }
}

#define CLUNK_KERNEL_PARAMETERS \
    ClunkLaunch launch, global ClunkControl *control, global uchar *memory, \
        global ClunkBlock *queue, global ClunkState *states, global uint *spills, \
        constant ulong *objects, global const ClunkRegion *regions
#define CLUNK_NEW_WORKER {launch, control, memory, queue, states, spills, objects, regions}

// Clears what the last job left, and queues the roots.
kernel void clunk_start_job(CLUNK_KERNEL_PARAMETERS)
{
    Worker worker = CLUNK_NEW_WORKER, *w = &worker;
    uint id = get_global_id(0), width = get_global_size(0);
    *CLUNK_STATE(w) = (ClunkState){0};
    for (uint i = id; i < 2 * CLUNK_SIZE_CLASSES * CLUNK_SHARDS; i += width)
        control->depot[i % 2][i / 2 % CLUNK_SIZE_CLASSES][i / 2 / CLUNK_SIZE_CLASSES] = 0;
    for (uint i = id; i < launch.task_count; i += width) {
        Pointer task = launch.tasks + (ulong)i * launch.task_stride;
        queue[i] = CLUNK_FIRST_ROOT + 2 * i;
        global ClunkFrame *frame = CLUNK_FRAME(w, queue[i]);
        frame->link = frame->join = 0;
        frame->point = CLUNK_POINT(SURELY_AT(uint, task), CLUNK_START, 3);
#if CLUNK_USES_VIEWS
        frame->views = CLUNK_LEFTMOST_VIEWS;
#endif
        CLUNK_FRAME_WORD(frame, 0) = (uint)(task + 8);
        CLUNK_FRAME_WORD(frame, 1) = (uint)((task + 8) >> 32);
    }
    if (id == 0) {
        control->status = (ClunkStatus){.pool_top = CLUNK_FIRST_ROOT + 2 * launch.task_count};
        CLUNK_ROUND(w, -1)->added = launch.task_count;
    }
}

// Works out this round's counters from the last one's. Returns false if there is nothing to do.
CLUNK_INLINE bool clunk_begin_round(Worker *w)
{
    global const ClunkRound *last = CLUNK_ROUND(w, -1);
    uint taken = min(last->taken, last->count), halted = last->idle & CLUNK_HALTED;
    w->queue_first = last->first + taken;
    w->queue_count = last->count - taken + last->added;
    if (get_global_id(0) == 0) {
        global ClunkRound *now = CLUNK_ROUND(w, 0), *next = CLUNK_ROUND(w, 1);
        now->first = w->queue_first;
        now->count = w->queue_count;
        if (halted) {
            now->idle = halted;
            now->parked = last->parked;
        }
        next->taken = next->added = next->idle = next->parked = 0;
    }
    uint tasks = w->queue_count + last->parked;
    ClunkPolicy policy = w->launch.policy;
    w->fan_out = tasks < policy.hungry_below ? policy.fan_out : 0;
    return tasks && !halted;
}

kernel __attribute__((reqd_work_group_size(CLUNK_GROUP_SIZE, 1, 1))) void
clunk_run_round(CLUNK_KERNEL_PARAMETERS)
{
#if CLUNK_LOCAL_WINDOW
    local uint windows[CLUNK_WINDOW_WORDS * CLUNK_GROUP_SIZE];
    ClunkWindow window = windows + get_local_id(0);
#else
    uint window[CLUNK_WINDOW_WORDS];
#endif
    Worker worker = CLUNK_NEW_WORKER, *w = &worker;
    if (!clunk_begin_round(w))
        return;
    w->window = window;
    CLUNK_WINDOW(w, w->top++) = CLUNK_BOTTOM;
    global ClunkState *state = CLUNK_STATE(w);
    w->spill_bottom = state->spill_bottom;
    w->spill_top = state->spill_top;
    bool was_parked = w->spill_top > w->spill_bottom;
    if (was_parked) {
        w->link = state->link;
        w->join = state->join;
        w->views = CLUNK_USES_VIEWS ? upsample(state->views_high, state->views_low) : 0;
    }

    bool is_parked = clunk_work(w, was_parked);
    if (is_parked) {
        atomic_inc(&CLUNK_ROUND(w, 0)->parked);
        state->link = w->link;
        state->join = w->join;
        state->views_low = (uint)w->views;
        state->views_high = (uint)(w->views >> 32);
    }
    if (is_parked || was_parked) {
        state->spill_bottom = w->spill_bottom;
        state->spill_top = w->spill_top;
    }
    clunk_leave_long_lists(w);
}
