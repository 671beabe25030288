// The stack that the lanes of a gang share. Its newer frames are near, in local memory, and its
// older ones far, in a ring in global memory that outlasts a launch.
#if CLUNK_GANG

// An odd stride keeps neighbouring frames in different banks.
#define CLUNK_STRIDE (CLUNK_GANG_WORDS | 1)
#define CLUNK_NEAR_FRAMES (CLUNK_WINDOW_WORDS * CLUNK_LANES / CLUNK_STRIDE)
#define CLUNK_FAR_FRAMES \
    (1u << (31 - __builtin_clz(CLUNK_SPILL_WORDS * CLUNK_LANES / CLUNK_STRIDE)))
// A step takes one frame for each lane, and may leave two.
#define CLUNK_NEAR_LIMIT (CLUNK_NEAR_FRAMES - CLUNK_LANES)

// The same in every lane, apart from the last two members.
typedef struct {
    local uint *near;
    global uint *far;
    uint bottom, top, far_bottom, far_top;
    uint root; // All its frames descend from one task of the job: its number, plus one.
    uint earlier_lanes;
    ClunkTotal total;
} Gang;

#define CLUNK_NEAR(gang, position) ((gang)->near + (position) * CLUNK_STRIDE)
#define CLUNK_FAR(gang, position) ((gang)->far + (position) % CLUNK_FAR_FRAMES * CLUNK_STRIDE)

CLUNK_INLINE uint clunk_far_frames(const Gang *gang)
{
    return gang->far_top - gang->far_bottom;
}

CLUNK_INLINE uint clunk_gang_frames(const Gang *gang)
{
    return clunk_far_frames(gang) + gang->top - gang->bottom;
}

// Each lane that has a frame pushes it.
CLUNK_INLINE void clunk_gang_push(Worker *w, Gang *gang, uint has_frame, const uint *frame)
{
    uint lanes = clunk_vote(w, has_frame);
    local uint *place = CLUNK_NEAR(gang, gang->top + popcount(lanes & gang->earlier_lanes));
    CLUNK_COMPUTE_NOW(place);
    if (has_frame)
        CLUNK_COPY_FRAME(place, frame);
    gang->top += popcount(lanes);
}

CLUNK_INLINE void clunk_gang_spill(Worker *w, Gang *gang)
{
    uint count = gang->top - gang->bottom;
    for (uint i = CLUNK_LANE(w); i < count; i += CLUNK_LANES)
        CLUNK_COPY_FRAME(CLUNK_FAR(gang, gang->far_top + i), CLUNK_NEAR(gang, gang->bottom + i));
    gang->far_top += count;
    gang->bottom = gang->top = 0;
    clunk_meet();
}

// Fills up to half of the near part, which must be empty.
CLUNK_INLINE void clunk_gang_refill(Worker *w, Gang *gang)
{
    gang->top = min(clunk_far_frames(gang), (uint)CLUNK_NEAR_FRAMES / 2);
    gang->far_top -= gang->top;
    for (uint i = CLUNK_LANE(w); i < gang->top; i += CLUNK_LANES)
        CLUNK_COPY_FRAME(CLUNK_NEAR(gang, i), CLUNK_FAR(gang, gang->far_top + i));
}

#define CLUNK_GANG_POINT CLUNK_POINT(0, CLUNK_SEGMENT, CLUNK_GANG_WORDS + 1)

// `index` counts from the oldest frame.
CLUNK_INLINE void clunk_queue_gang_frame(Worker *w, const Gang *gang, uint index)
{
    ClunkBlock block = clunk_new_frame(w, CLUNK_GANG_POINT, gang->root, 0);
    if (w->stopped)
        return;
    global Any_uint *words = &CLUNK_FRAME_WORD(CLUNK_FRAME(w, block), 0);
    if (index < clunk_far_frames(gang))
        CLUNK_COPY_FRAME(words, CLUNK_FAR(gang, gang->far_bottom + index));
    else
        CLUNK_COPY_FRAME(words, CLUNK_NEAR(gang, gang->bottom + index - clunk_far_frames(gang)));
    // Nothing joins, so each frame that leaves counts as one more root.
    atomic_inc(&CLUNK_STATUS(w)->roots_left);
    clunk_enqueue(w, block);
}

// Queues the oldest frames.
CLUNK_INLINE void clunk_gang_give_away(Worker *w, Gang *gang, uint count)
{
    for (uint i = CLUNK_LANE(w); i < count && !w->stopped; i += CLUNK_LANES)
        clunk_queue_gang_frame(w, gang, i);
    uint far = min(count, clunk_far_frames(gang));
    gang->far_bottom += far;
    gang->bottom += count - far;
    clunk_meet();
}

#endif
