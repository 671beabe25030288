/* What clunkcc puts into the program's own functions, so that a job can start on the host. A
 * part of <clunk/runtime.h>, and bound by its rules. */
#ifndef CLUNK_HOST_H
#define CLUNK_HOST_H

#include <clunk/holds.h>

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
