/* The number of workers and the number of this one, for all of Cilk's dialects. */
#ifndef CLUNK_WORKERS_H
#define CLUNK_WORKERS_H
#pragma GCC system_header

/* clunkcc may copy these headers into the program, where an unused function draws a warning. */
#define CLUNK_HEADER_FUNCTION static __inline__ __attribute__((__unused__))

#define CLUNK_MAX_WORKERS 4096

/* clunkcc defines CLUNK_LINKS_RUNTIME unless it builds without the runtime, as for --serial. Any
 * other object may still be linked into a parallel program, so it uses the runtime if it is there.
 */
#ifdef CLUNK_LINKS_RUNTIME
#define CLUNK_OPTIONAL
#define CLUNK_IS_LINKED(function) 1
#else
#define CLUNK_OPTIONAL __attribute__((__weak__))
#define CLUNK_IS_LINKED(function) (&function != 0)
#endif

/* The results of clunk_set_parameter, with Cilk Plus's values. */
enum {
    CLUNK_PARAMETER_SET,
    CLUNK_PARAMETER_UNKNOWN,
    CLUNK_PARAMETER_OUT_OF_RANGE,
    CLUNK_PARAMETER_INVALID,
    CLUNK_PARAMETER_TOO_LATE
};

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

extern __thread unsigned clunk_thread_number __attribute__((__tls_model__("initial-exec")));
/* For objects that cannot name that variable: a weak thread-local one has no null address. */
CLUNK_OPTIONAL unsigned clunk_get_thread_number(void);

/* Above every worker's number, on the host and on a device. Asking does not fix it. */
CLUNK_OPTIONAL unsigned clunk_get_worker_count(void);

/* "nworkers" can be set until the count is fixed, as it is by the start of a job. */
CLUNK_OPTIONAL int clunk_set_parameter(const char *, const char *);
CLUNK_OPTIONAL void clunk_fix_worker_count(void);
CLUNK_OPTIONAL void clunk_reopen_worker_count(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* The device has its own versions of these two. */
CLUNK_HEADER_FUNCTION int clunk_worker_count(void)
{
    return CLUNK_IS_LINKED(clunk_get_worker_count) ? (int)clunk_get_worker_count() : 1;
}

CLUNK_HEADER_FUNCTION int clunk_worker_number(void)
{
#ifdef CLUNK_LINKS_RUNTIME
    return (int)clunk_thread_number;
#else
    return CLUNK_IS_LINKED(clunk_get_thread_number) ? (int)clunk_get_thread_number() : 0;
#endif
}

#endif
