// The older part of a worker's stack, which is in global memory and outlasts a launch. A frame has
// its point at both ends there, so that it can be taken from either end.

#define CLUNK_SPILL(w, index) (w)->spills[(ulong)get_global_id(0) * CLUNK_SPILL_WORDS + (index)]
#define CLUNK_TOP_POINT(w) CLUNK_WINDOW(w, (w)->top - 1)

// Moves the oldest frames to the pool until `count` of them have been queued. A frame at a spawn
// can go on without its child; one at a call has to wait for it, and merely gets out of the way.
CLUNK_INLINE void clunk_give_away(Worker *w, uint count)
{
    while (count && w->spill_bottom < w->spill_top && !w->stopped) {
        uint point = CLUNK_SPILL(w, w->spill_bottom), first = w->spill_bottom + 1;
        bool is_spawn = CLUNK_POINT_KIND(point) == CLUNK_SPAWN;
        if (!is_spawn && CLUNK_POINT_KIND(point) != CLUNK_CALL)
            return;
        ClunkBlock receipt = is_spawn ? clunk_new_receipt(w, point) : 0;
        ClunkBlock frame = clunk_new_frame(w, point + (is_spawn ? CLUNK_STOLEN - CLUNK_SPAWN : 0),
                                           w->link, w->join);
        for (int i = 0; i < CLUNK_POINT_WORDS(point) - 1 && !w->stopped; i++) {
            uint word = CLUNK_SPILL(w, first + i);
            CLUNK_FRAME_WORD(CLUNK_FRAME(w, frame), i) = word;
            if (is_spawn && i < CLUNK_CAPTURED_WORDS)
                CLUNK_RECEIPT(w, receipt)->captured[i] = word;
        }
        if (is_spawn)
            clunk_enqueue(w, frame);
        count -= is_spawn;
        w->link = is_spawn ? receipt : frame + 1;
        w->join = 0;
        w->spill_bottom = first + CLUNK_POINT_WORDS(point);
    }
}

CLUNK_INLINE uint clunk_spilled_size(const Worker *w)
{
    uint size = 0;
    for (int top = w->top; top > 1; top -= CLUNK_POINT_WORDS(CLUNK_WINDOW(w, top - 1)))
        size++;
    return size + w->top - 1;
}

// Empties the window, which takes `size` words.
CLUNK_INLINE void clunk_spill(Worker *w, uint size)
{
    if (w->spill_bottom == w->spill_top)
        w->spill_bottom = w->spill_top = 0;
    uint at = w->spill_top += size;
    while (w->top > 1) {
        uint point = CLUNK_TOP_POINT(w);
        for (int words = CLUNK_POINT_WORDS(point); words > 0; words--)
            CLUNK_SPILL(w, --at) = CLUNK_WINDOW(w, --w->top);
        CLUNK_SPILL(w, --at) = point;
    }
}

// Fills up to half of the empty window, with at least one frame.
CLUNK_INLINE void clunk_refill(Worker *w)
{
    uint end = w->spill_top;
    for (int words = 0; w->spill_top > w->spill_bottom;) {
        int more = CLUNK_POINT_WORDS(CLUNK_SPILL(w, w->spill_top - 1));
        if (words && words + more > CLUNK_WINDOW_LIMIT / 2)
            break;
        words += more;
        w->spill_top -= more + 1;
    }
    for (uint at = w->spill_top; at < end;)
        for (int words = CLUNK_POINT_WORDS(CLUNK_SPILL(w, at++)); words > 0; words--)
            CLUNK_WINDOW(w, w->top++) = CLUNK_SPILL(w, at++);
}

// Moves the window's newest frame to the pool.
CLUNK_INLINE ClunkBlock clunk_pop_frame(Worker *w, uint link, ClunkBlock join)
{
    uint point = CLUNK_TOP_POINT(w);
    ClunkBlock frame = clunk_new_frame(w, point, link, join);
    w->top -= CLUNK_POINT_WORDS(point);
    for (int i = 0; i < CLUNK_POINT_WORDS(point) - 1 && !w->stopped; i++)
        CLUNK_FRAME_WORD(CLUNK_FRAME(w, frame), i) = CLUNK_WINDOW(w, w->top + i);
    return frame;
}

// Makes a frame from the pool the only one on the stack.
CLUNK_INLINE void clunk_adopt_frame(Worker *w, ClunkBlock block)
{
    global const ClunkFrame *frame = CLUNK_FRAME(w, block);
    uint point = frame->point;
    w->link = frame->link;
    w->join = frame->join;
    w->aborts_seen = 0;
#if CLUNK_USES_VIEWS
    // A caller gets its views from the callee that has just returned.
    if (CLUNK_POINT_KIND(point) != CLUNK_CALL)
        w->views = frame->views;
#endif
    for (int i = 0; i < CLUNK_POINT_WORDS(point) - 1; i++)
        CLUNK_WINDOW(w, w->top++) = CLUNK_FRAME_WORD(frame, i);
    CLUNK_WINDOW(w, w->top++) = point;
    clunk_free(w, block, CLUNK_FRAME_BYTES(point));
}
