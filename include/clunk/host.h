/* What clunkcc puts into the program's own functions, so that a job can start on the host. A
 * part of <clunk/runtime.h>, and bound by its rules. */
#ifndef CLUNK_HOST_H
#define CLUNK_HOST_H

#include <clunk/holds.h>

/* ==== What the compiler has found out about an entry ==== */

enum {
    CLUNK_POLLS = 1,           /* The host's copy lets the runtime look in as it goes. */
    CLUNK_WRITES_ANYWHERE = 2, /* Not only where the summary says. */
    CLUNK_IS_RESTARTABLE = 4,  /* It has no effect but its result. */
    CLUNK_HIDES_LOOPS = 8      /* A long time between polls may be that of a cilk_for. */
};

typedef struct ClunkSummary {
    const ClunkEntry *clunk_entry;
    unsigned clunk_traits;
    unsigned long clunk_written_pointers; /* A bit for each of the entry's pointer offsets. */
    const unsigned *clunk_written_objects;
    unsigned clunk_written_count;
} ClunkSummary;

/* Called before main. An entry without a summary may do anything, and never starts on the host. */
void clunk_register_summaries(const ClunkSummary *clunk_summaries, unsigned clunk_count);

/* ==== Polls ==== */

/* The calls of entries that this thread may make before one has to go through clunk_call. */
extern CLUNK_THREAD_LOCAL long clunk_countdown;

#define CLUNK_POLL() __builtin_expect(--clunk_countdown < 0, 0)

/* The runtime's notes on a cilk_for that the host is running. They start as zeros. */
typedef struct ClunkPace {
    double clunk_start, clunk_last_look;
    unsigned long clunk_done, clunk_stretch;
    int clunk_moves, clunk_hold_state;
} ClunkPace;

/* Returns how many more iterations to run. It is 0 at the end, and also if the rest is for
 * clunk_call, which `clunk_moves` then says. `clunk_span` is the distance to the limit, or 0. */
unsigned long clunk_next_stretch(const ClunkEntry *clunk_entry, ClunkPace *clunk_pace,
                                 unsigned long clunk_span, long clunk_stride);

/* Round a cilk_for that the host runs without stretches. The second takes the first's result. */
int clunk_begin_loop(void);
void clunk_end_loop(int clunk_outermost);

#endif
