// Frames that have left their stack, and how results find their way back to them.
//
// A frame's link says what awaits its result. It is 0 for a root, an odd number for a caller's
// frame, which then simply resumes, and otherwise a result slot. A result slot belongs to the join
// of a parent that has gone on without this child, and holds the result until the parent's sync.

typedef CLUNK_RECORD
{
    uint link;
    ClunkPoolBlock join;
    uint resume_point;
    ClunkPoolBlock holder;
#if CLUNK_USES_VIEWS
    Pointer views;
#endif
    uint words[1]; // As many as the resume point says, less its own.
}
ClunkFrame;

typedef CLUNK_RECORD
{
    int balance;      // Children that have finished, less those that the parent has waited for.
    uint outstanding; // Not yet waited for. Only the parent touches this and the list.
    ClunkPoolBlock first, last;
    ClunkPoolBlock frame; // The parent, while it waits.
    uint link;            // The parent's.
}
ClunkJoin;

typedef CLUNK_RECORD
{
    ClunkPoolBlock join, next;
    uint finished;     // The round after the one in which the child finished; 0 until then.
    uint resume_point; // Of the spawn.
#if CLUNK_USES_VIEWS
    Pointer views;
#endif
#if CLUNK_USES_ABORT
    uint is_aborted;
#endif
    uint result[CLUNK_RESULT_WORDS];
    uint captured[CLUNK_CAPTURED_WORDS];
}
ClunkResultSlot;

#define CLUNK_FRAME(w, block) CLUNK_IN_POOL(ClunkFrame, w, block)
#define CLUNK_JOIN(w, block) CLUNK_IN_POOL(ClunkJoin, w, block)
#define CLUNK_RESULT_SLOT(w, block) CLUNK_IN_POOL(ClunkResultSlot, w, block)
#define CLUNK_FRAME_BYTES(resume_point) \
    (__builtin_offsetof(ClunkFrame, words) + 4 * (CLUNK_RESUME_WORDS(resume_point) - 1))
#define CLUNK_FRAME_WORD(frame, index) ((global Any_uint *)(frame)->words)[index]

// For the generated code.
#define SLOT_RESULT(index) CLUNK_RESULT_SLOT(w, w->slot)->result[index]
#define SLOT_CAPTURED(index) CLUNK_RESULT_SLOT(w, w->slot)->captured[index]
#define clunk_is_slot_of(w, number) \
    (CLUNK_RESUME_NUMBER(CLUNK_RESULT_SLOT(w, (w)->slot)->resume_point) == (number))
#define clunk_slot_views(w) (CLUNK_RESULT_SLOT(w, (w)->slot)->views)

// Unless that would waste much, all frames get blocks of one size.
#if CLUNK_WARP_ENTRY
#define CLUNK_MOST_WORDS (CLUNK_WARP_FRAME_WORDS + 1)
#else
#define CLUNK_MOST_WORDS \
    (CLUNK_FRAME_WORDS > CLUNK_START_WORDS ? CLUNK_FRAME_WORDS : CLUNK_START_WORDS)
#endif
#define CLUNK_MOST_FRAME_BYTES CLUNK_FRAME_BYTES(CLUNK_RESUME_POINT(0, 0, CLUNK_MOST_WORDS))
#define CLUNK_FRAMES_ARE_FIXED (CLUNK_MOST_WORDS <= 26)

CLUNK_INLINE void clunk_free_frame(Worker *w, ClunkPoolBlock block, uint resume_point)
{
    if (!CLUNK_FRAMES_ARE_FIXED)
        clunk_free(w, block, CLUNK_FRAME_BYTES(resume_point));
    else if (block >= CLUNK_FIRST_ROOT + 2 * w->launch.task_count)
        clunk_free_fixed(w, block, CLUNK_MOST_FRAME_BYTES);
}

// The caller fills in the words, unless the job has stopped.
CLUNK_RARE ClunkPoolBlock clunk_new_frame(Worker *w, uint resume_point, uint link,
                                          ClunkPoolBlock join)
{
    ClunkPoolBlock block = CLUNK_FRAMES_ARE_FIXED
                               ? clunk_allocate_fixed(w, CLUNK_MOST_FRAME_BYTES)
                               : clunk_allocate(w, CLUNK_FRAME_BYTES(resume_point));
    global ClunkFrame *frame = CLUNK_FRAME(w, block);
    frame->link = link;
    frame->join = join;
    frame->resume_point = resume_point;
    if (CLUNK_USES_LOCKS)
        frame->holder = w->holder;
#if CLUNK_USES_VIEWS
    frame->views = w->views;
#endif
    return block;
}

// Gives the oldest frame a result slot for the child of the spawn at `resume_point`, and a join if
// it has none. The caller fills in the captured words, unless the job has stopped.
CLUNK_RARE ClunkPoolBlock clunk_new_slot(Worker *w, uint resume_point)
{
    bool is_first = !w->join;
    if (is_first)
        w->join = clunk_allocate_fixed(w, sizeof(ClunkJoin));
    ClunkPoolBlock block = clunk_allocate_fixed(w, sizeof(ClunkResultSlot));
    if (w->stopped)
        return 0;
    global ClunkJoin *join = CLUNK_JOIN(w, w->join);
    if (is_first) {
        *join = (ClunkJoin){.outstanding = 1, .first = block, .last = block, .link = w->link};
    } else {
        CLUNK_RESULT_SLOT(w, join->last)->next = block;
        join->last = block;
        join->outstanding++;
    }
    global ClunkResultSlot *slot = CLUNK_RESULT_SLOT(w, block);
    slot->join = w->join;
    slot->next = slot->finished = 0;
    slot->resume_point = resume_point;
#if CLUNK_USES_ABORT
    slot->is_aborted = false;
#endif
    return block;
}

CLUNK_INLINE void clunk_drop_join(Worker *w)
{
    clunk_free_fixed(w, w->join, sizeof(ClunkJoin));
    w->join = 0;
    w->home = CLUNK_NOWHERE;
}

// After a wait: makes the next result slot the current one, in the order of the spawns. It is freed
// already, but what a delivery reads of it stays intact until the next allocation.
CLUNK_INLINE bool clunk_next_slot(Worker *w)
{
    global ClunkJoin *join = CLUNK_JOIN(w, w->join);
    w->slot = join->first;
    if (!w->slot) {
        clunk_drop_join(w);
        return false;
    }
    join->first = CLUNK_RESULT_SLOT(w, w->slot)->next;
    clunk_free_fixed(w, w->slot, sizeof(ClunkResultSlot));
    return true;
}

#if CLUNK_USES_ABORT

// After a wait for any one child: likewise for a result slot that has arrived. Returns false if it
// is not to be delivered.
CLUNK_INLINE bool clunk_next_arrival(Worker *w)
{
    global ClunkJoin *join = CLUNK_JOIN(w, w->join);
    ClunkPoolBlock before = 0, block = join->first;
    for (;; before = block, block = CLUNK_RESULT_SLOT(w, block)->next) {
        uint finished = CLUNK_PEEK(CLUNK_RESULT_SLOT(w, block)->finished);
        if (finished && (CLUNK_COHERENT || finished <= w->launch.round))
            break;
    }
    clunk_fence(); // Pairs with the one before `finished` is set, in clunk_finish.
    global ClunkResultSlot *slot = CLUNK_RESULT_SLOT(w, block);
    if (before)
        CLUNK_RESULT_SLOT(w, before)->next = slot->next;
    else
        join->first = slot->next;
    if (join->last == block)
        join->last = before;
    if (!join->first)
        clunk_drop_join(w);
    clunk_free_fixed(w, block, sizeof(ClunkResultSlot));
    w->slot = block;
    return !slot->is_aborted;
}

// A child on this worker's own stack has returned by now, so only those with result slots are left.
CLUNK_INLINE void clunk_abort_children(Worker *w)
{
    if (!clunk_has_children(w))
        return;
    for (ClunkPoolBlock block = CLUNK_JOIN(w, w->join)->first; block;
         block = CLUNK_RESULT_SLOT(w, block)->next)
        atomic_xchg(&CLUNK_RESULT_SLOT(w, block)->is_aborted, true);
    clunk_fence(); // Pairs with the one in clunk_is_aborted.
    atomic_inc(&CLUNK_STATUS(w)->aborts);
}

#define clunk_abort_children_if(w, condition) ((condition) ? clunk_abort_children(w) : (void)0)

// Whether an ancestor has aborted what is on the stack. The walk is made only after news.
CLUNK_INLINE bool clunk_is_aborted(Worker *w)
{
    uint aborts = atomic_or(&CLUNK_STATUS(w)->aborts, 0);
    if (aborts == w->aborts_seen)
        return false;
    w->aborts_seen = aborts;
    clunk_fence(); // Pairs with the one in clunk_abort_children.
    for (uint link = w->link; link;) {
        if (link & 1) {
            link = CLUNK_FRAME(w, link - 1)->link;
            continue;
        }
        if (atomic_or(&CLUNK_RESULT_SLOT(w, link)->is_aborted, 0))
            return true;
        link = CLUNK_JOIN(w, CLUNK_RESULT_SLOT(w, link)->join)->link;
    }
    return false;
}

#endif
