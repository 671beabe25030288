// How the lanes of a warp agree. Every lane of the warp must make each of these calls.
#if CLUNK_WARP_ENTRY

#define CLUNK_LANE(w) ((w)->id % CLUNK_LANES)

#if CLUNK_LANES == 1

#define clunk_meet() ((void)0)
#define clunk_from_lane(w, word, lane) (word)
#define clunk_vote(w, condition) ((uint)((condition) != 0))

#elif CLUNK_NVIDIA

// Afterwards each lane sees what the others have written.
#define clunk_meet() __asm__ volatile("bar.warp.sync -1;" ::: "memory")

CLUNK_INLINE uint clunk_from_lane(Worker *w, uint word, uint lane)
{
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(lane));
    return word;
}

#define clunk_vote(w, condition) clunk_warp_vote(condition)

#else // A work-group stands in for a warp. This is slow, but lets a CPU test what a warp does.

#define clunk_meet() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

CLUNK_INLINE void clunk_post(Worker *w, uint word)
{
    clunk_meet();
    w->counters[CLUNK_LANE(w)] = word;
    clunk_meet();
}

CLUNK_INLINE uint clunk_from_lane(Worker *w, uint word, uint lane)
{
    clunk_post(w, word);
    return w->counters[lane];
}

CLUNK_INLINE uint clunk_vote(Worker *w, bool condition)
{
    clunk_post(w, (uint)condition << CLUNK_LANE(w));
    uint lanes = 0;
    for (int lane = 0; lane < CLUNK_LANES; lane++)
        lanes |= w->counters[lane];
    return lanes;
}

#endif

// NVIDIA's compiler would rather work out such a word anew at each use, and put the address of a
// conditional store behind a branch. Both cost a tenth of a short step.
#if CLUNK_NVIDIA
#define clunk_in_register(w, word) ((size_t)clunk_from_lane(w, (uint)(word), CLUNK_LANE(w)))
#define CLUNK_COMPUTE_NOW(pointer) __asm__ volatile("" : "+l"(pointer))
#else
#define clunk_in_register(w, word) (word)
#define CLUNK_COMPUTE_NOW(pointer) ((void)0)
#endif

// The first lane speaks for the warp at the queue and the counters.
#define clunk_is_leader(w) (CLUNK_LANE(w) == 0)
#define clunk_from_leader(w, word) clunk_from_lane(w, word, 0)

#endif
