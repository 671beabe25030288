// The scheduler. A round is one launch: each worker resumes its stack or takes a task from the
// queue, and runs depth first in bursts. Between bursts it looks at how many workers are waiting,
// and queues its oldest frames for them. When the round is over it parks its stack and leaves. No
// wait outlasts a round, so nothing depends on work-groups running at the same time.

// The views of the strand that comes first in serial order: the reducers themselves.
#define CLUNK_LEFTMOST_VIEWS 1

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

CLUNK_RARE void clunk_resume_worker(Worker *w)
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

CLUNK_RARE void clunk_park_worker(Worker *w)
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
