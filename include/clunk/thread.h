/* The state of a thread that the program's own code tests. A part of <clunk/runtime.h>, and bound
 * by its rules. */
#ifndef CLUNK_THREAD_H
#define CLUNK_THREAD_H
#pragma GCC system_header

/* In the other models the first access may call malloc, which reads the runtime's. */
#define CLUNK_THREAD_LOCAL __thread __attribute__((__tls_model__("initial-exec")))

typedef struct ClunkThread {
    unsigned clunk_number; /* Of the worker. First, since <clunk/workers.h> names it by an alias. */
    /* It is running a task, and not a driver. */
    char clunk_in_task;
    /* Its job has no other thread, so a cilk_for in it is a plain loop. */
    char clunk_is_alone;
    /* Spawns should fork: it is in a driver, or few tasks are on offer. Thieves set this too. */
    char clunk_wants_tasks;
    /* Functions with one of these traits always fork, so that they round alike on every run. */
    char clunk_grouping;
    /* See <clunk/residency.h>. */
    int clunk_residency;
    /* Null on a thread of the program's until it starts a job. */
    struct ClunkWorker *clunk_worker;

    /* Each fork writes the rest, so it is kept off the cache line that thieves write. No further:
     * the libraries that come by dlopen have little room for their thread-local data. */
    char clunk_padding[48];

    /* The running strand's. Null in the leftmost, whose views are the reducers themselves. */
    struct ClunkViews *clunk_views;
    /* See runtime/threads/cells.h. */
    struct ClunkCell *clunk_free_cells;
    unsigned clunk_cell_room;
    char clunk_has_cell_list;
} ClunkThread;

extern CLUNK_THREAD_LOCAL ClunkThread clunk_thread;

#endif
