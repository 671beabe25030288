// The scheduler. A round is one launch: each worker resumes its stack or takes a task from the
// queue, and runs depth first in bursts. Between bursts it looks at how many workers are waiting,
// and queues its oldest frames for them. When the round is over it parks its stack and leaves. No
// wait outlasts a round, so nothing depends on work-groups running at the same time.

// The program's frame machines. Returns when the top of the window needs the scheduler.
CLUNK_INLINE void clunk_run_machines(Worker *w);

// The views of the strand that comes first in serial order: the reducers themselves.
#define CLUNK_LEFTMOST_VIEWS 1

// The oldest frame has returned. Returns the frame to go on with, or 0.
CLUNK_INLINE ClunkBlock clunk_finish(Worker *w)
{
    if (!w->link && atomic_dec(&CLUNK_STATUS(w)->roots_left) == 1)
        clunk_halt_rounds(w);
    if (!w->link || w->link & 1)
        return w->link & ~1u;
    global ClunkReceipt *receipt = CLUNK_RECEIPT(w, w->link);
    ClunkBlock join = receipt->join;
#pragma unroll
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

// After an activation has yielded at its start: the point of its parent, if that is the oldest
// frame.
CLUNK_INLINE uint clunk_oldest_parent(const Worker *w)
{
    int start = clunk_frame_below(w, w->top);
    bool is_oldest = !clunk_has_spilled(w) && start > 1 && clunk_frame_below(w, start) == 1;
    return is_oldest ? CLUNK_WINDOW(w, start - 1) : CLUNK_BOTTOM;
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
    if ((!CLUNK_USES_PAUSE || clunk_may_abandon(w)) && clunk_is_aborted(w)) {
        w->has_abandoned = true;
        clunk_abandon(w);
        return;
    }
#endif
    int oldest = clunk_has_spilled(w) ? CLUNK_NOWHERE : 1;
    w->home = w->join ? oldest : CLUNK_NOWHERE;
    w->fan_out_at = w->is_hungry ? oldest : CLUNK_NOWHERE;
    w->limit = CLUNK_WINDOW_LIMIT;
    w->burst_end = CLUNK_NOW(w) + w->burst;
    clunk_run_machines(w);
    if (clunk_has_faulted(w))
        clunk_stop(w, CLUNK_STOP_BAD_ADDRESS, w->fault);
}

// What a worker concludes from the round's counters.
typedef struct {
    bool is_over;
    int waiting; // Workers; negative if tasks are waiting instead.
} ClunkOutlook;

// The round's first four words. Thousands of warps reading one cache line delay the atomics on it,
// so on NVIDIA's GPUs a work-group shares a copy. Any recent values will do, even a mixture.
CLUNK_INLINE uint4 clunk_read_counters(Worker *w)
{
    volatile global ClunkRound *round = CLUNK_ROUND(w, 0);
#if CLUNK_NVIDIA
    volatile local uint *copy = w->counters;
    if (CLUNK_NOW(w) - copy[4] >= w->launch.policy.short_burst) {
        copy[4] = CLUNK_NOW(w);
        uint added, claimed, gone, flags;
        __asm__ volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(added), "=r"(claimed), "=r"(gone), "=r"(flags)
                         : "l"(round));
        copy[0] = added;
        copy[1] = claimed;
        copy[2] = gone;
        copy[3] = flags;
    }
    return (uint4)(copy[0], copy[1], copy[2], copy[3]);
#else
    return (uint4)(round->added, round->claimed, round->gone, round->flags);
#endif
}

CLUNK_INLINE ClunkOutlook clunk_look_around(Worker *w, uint elapsed)
{
    ClunkPolicy policy = w->launch.policy;
    uint4 counters = clunk_read_counters(w);
    uint added = w->first_added + counters.s0, claimed = w->first_claimed + counters.s1;
    uint gone = counters.s2, flags = counters.s3;
    ClunkOutlook outlook = {.is_over = flags, .waiting = (int)(claimed - added)};
    // At the very start, the others may not have had time to claim anything.
    w->is_hungry =
        outlook.waiting >= (int)policy.hunger || added + policy.hunger < get_global_size(0);
    bool is_short = w->is_hungry || 2 * outlook.waiting > (int)get_global_size(0);
    w->burst = is_short ? policy.short_burst : policy.burst;
    if (-outlook.waiting > (int)w->launch.queue_alarm)
        clunk_halt_rounds(w);
    if (!flags && elapsed >= policy.budget)
        atomic_or(&CLUNK_ROUND(w, 0)->flags, CLUNK_ROUND_OVER);
    if (gone >= policy.gone_limit && elapsed >= policy.quantum) {
        outlook.is_over = true;
        outlook.waiting += policy.stock * max(gone, 1u);
    }
    return outlook;
}

// This worker's share of the tasks that are wanted, rounded up or down at random.
CLUNK_INLINE uint clunk_share(const Worker *w, int waiting, uint age)
{
    ClunkPolicy policy = w->launch.policy;
    if (waiting < (int)policy.demand || (age < policy.age && !w->is_hungry))
        return 0;
    uint busy = max((int)get_global_size(0) - waiting, 1);
    uint random = ((uint)get_global_id(0) * 0x9e3779b9u + CLUNK_NOW(w)) * 0x85ebca6bu;
    return (waiting + mul_hi(random, busy)) / busy;
}

// Gives away `share` frames, and makes room in the window or empties it. A stack that is full gives
// away all that it has spilled, so depth is limited only by the pool.
CLUNK_INLINE void clunk_tend_stack(Worker *w, uint share, bool is_leaving)
{
    bool is_start = CLUNK_POINT_KIND(CLUNK_TOP_POINT(w)) == CLUNK_START;
    uint parent = is_start ? clunk_oldest_parent(w) : CLUNK_BOTTOM;
    if (CLUNK_POINT_KIND(parent) == CLUNK_SPAWN &&
        (w->is_hungry || (w->join && parent & CLUNK_ORDERED)))
        clunk_queue_child(w, parent);
    bool must_spill = is_leaving || clunk_frame_below(w, w->top) > CLUNK_WINDOW_LIMIT;
    while (!w->stopped && (share || (must_spill && !clunk_can_spill(w)))) {
        uint kind = clunk_give_away(w);
        share = kind == CLUNK_CALL ? share : kind == CLUNK_SPAWN ? sub_sat(share, 1u) : 0;
    }
    if (!w->stopped && must_spill && clunk_can_spill(w))
        clunk_spill(w, is_leaving ? 0 : CLUNK_WINDOW_LIMIT / 2);
}

// Runs until the round is over. The loop has one way round, so that a warp takes each turn
// together.
CLUNK_INLINE void clunk_work(Worker *w)
{
    ClunkPolicy policy = w->launch.policy;
    uint began = CLUNK_NOW(w), changed = began, looked = began;
    bool is_busy = clunk_has_spilled(w);
    // One that starts late may be late every time, and should not make a task wait for it.
    bool has_left =
        clunk_look_around(w, 0).is_over && !is_busy && !w->has_claim && policy.gone_limit;
    for (ClunkBlock next = 0; !clunk_in_all_lanes(has_left);) {
        if (!has_left && !is_busy && !next)
            next = clunk_dequeue(w);
        if (next) {
            clunk_adopt_frame(w, next);
            changed = CLUNK_NOW(w);
        }
        bool has_run = !has_left && (is_busy || next);
        if (has_run)
            clunk_run(w);
        has_left |= w->stopped;
        CLUNK_SPEND(w, 64);

        uint kind = CLUNK_POINT_KIND(CLUNK_TOP_POINT(w)), now = CLUNK_NOW(w);
        is_busy = kind == CLUNK_BOTTOM ? clunk_has_spilled(w) : kind != CLUNK_WAIT;
        next = 0;
        if (has_run && !has_left && !is_busy) {
            next = kind == CLUNK_WAIT ? clunk_wait(w) : clunk_finish(w);
            changed = now;
        }
        // A result that is on its way to a caller is in no frame, so the worker cannot leave yet.
        bool can_leave = !has_left && !next && !(is_busy && kind == CLUNK_BOTTOM);
        bool gives_up = is_busy ? kind == CLUNK_PAUSE && clunk_loses_patience(w)
                                : !has_run && now - changed >= policy.patience;
        if (can_leave && (has_run || gives_up || now - looked >= policy.short_burst)) {
            looked = now;
            ClunkOutlook outlook = clunk_look_around(w, now - began);
            has_left = outlook.is_over || gives_up;
            if (is_busy)
                clunk_tend_stack(
                    w, clunk_share(w, outlook.waiting, has_left ? UINT_MAX : now - changed),
                    has_left);
            if (is_busy && gives_up)
                clunk_make_way(w);
            if (gives_up)
                atomic_inc(&CLUNK_ROUND(w, 0)->gone);
        }
        has_left |= w->stopped;
    }
}

#define CLUNK_KERNEL_PARAMETERS \
    ClunkLaunch launch, global ClunkControl *control, global uchar *memory, \
        global ClunkBlock *queue, global ClunkState *states, global uint *spills, \
        constant ulong *objects, global const ClunkRegion *regions
#define CLUNK_NEW_WORKER \
    {launch, control, memory, queue, states, spills, objects, regions, get_global_id(0)}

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
        control->status = (ClunkStatus){.pool_top = CLUNK_FIRST_ROOT + 2 * launch.task_count,
                                        .roots_left = launch.task_count};
        CLUNK_ROUND(w, -1)->added = launch.task_count;
    }
}

// Works out this round's counters from the last one's. Returns false if there is nothing to do.
CLUNK_INLINE bool clunk_begin_round(Worker *w)
{
    global const ClunkRound *last = CLUNK_ROUND(w, -1);
    uint halted = last->flags & CLUNK_HALTED;
    w->first_added = last->first_added + last->added;
    w->first_claimed = last->first_claimed + last->claimed;
    if (get_global_id(0) == 0) {
        global ClunkRound *now = CLUNK_ROUND(w, 0), *next = CLUNK_ROUND(w, 1);
        now->first_added = w->first_added;
        now->first_claimed = w->first_claimed;
        if (halted)
            now->flags = halted;
        next->added = next->claimed = next->gone = next->flags = 0;
    }
    return !halted;
}

CLUNK_INLINE void clunk_resume_worker(Worker *w)
{
    global const ClunkState *state = CLUNK_STATE(w);
    w->link = state->link;
    w->join = state->join;
    w->views = upsample(state->views_high, state->views_low);
    w->spill_bottom = state->spill_bottom;
    w->spill_top = state->spill_top;
    w->claim = state->claim;
    w->has_claim = state->claim_epoch == w->launch.queue_epoch;
}

CLUNK_INLINE void clunk_park_worker(Worker *w)
{
    global ClunkState *state = CLUNK_STATE(w);
    state->link = w->link;
    state->join = w->join;
    state->views_low = CLUNK_USES_VIEWS ? (uint)w->views : 0;
    state->views_high = CLUNK_USES_VIEWS ? (uint)(w->views >> 32) : 0;
    state->spill_bottom = w->spill_bottom;
    state->spill_top = w->spill_top;
    state->claim = w->claim;
    state->claim_epoch = w->has_claim ? w->launch.queue_epoch : 0;
    clunk_free_spares(w);
    clunk_leave_long_lists(w);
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
#if CLUNK_NVIDIA
    local uint counters[5];
    w->counters = counters;
    if (get_local_id(0) == 0) {
        counters[0] = counters[1] = counters[2] = counters[3] = 0;
        counters[4] = CLUNK_NOW(w) - launch.policy.short_burst;
        clunk_read_counters(w);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (!clunk_begin_round(w))
        return;
    w->window = window;
    CLUNK_WINDOW(w, w->top++) = CLUNK_BOTTOM;
    clunk_resume_worker(w);
    clunk_work(w);
    if (w->live_blocks)
        atomic_add(&CLUNK_STATUS(w)->live_blocks, (uint)w->live_blocks);
    clunk_park_worker(w);
}
