/* Worker numbers, for both of Cilk's dialects. */
#ifndef CLUNK_WORKERS_H
#define CLUNK_WORKERS_H
#pragma GCC system_header

/* clunkcc may copy these headers into the program, where an unused function draws a warning. */
#define CLUNK_HEADER_FUNCTION static __inline__ __attribute__((__unused__))

/* Programs size arrays by this, so a file that asks for worker numbers runs on no more workers. */
#define CLUNK_WORKER_COUNT 64

/* The device has its own version of this. */
CLUNK_HEADER_FUNCTION int clunk_worker_number(void)
{
    return 0;
}

#endif
