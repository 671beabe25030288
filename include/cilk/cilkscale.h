/* OpenCilk's interface for the work and span of parts of a program. Without -fcilktool=cilkscale
 * every measure is zero, and nothing is printed. */
#ifndef CLUNK_CILK_CILKSCALE_H
#define CLUNK_CILK_CILKSCALE_H
#pragma GCC system_header

#include <clunk/workers.h>

/* In nanoseconds. */
typedef __INT64_TYPE__ raw_duration_t;

typedef struct wsp_t {
    raw_duration_t work, span, bspan; /* The last is the burdened span. */
} wsp_t;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
wsp_t clunk_tool_measure(void);
void clunk_tool_dump(wsp_t, const char *);
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

CLUNK_HEADER_FUNCTION wsp_t wsp_zero(void)
{
    wsp_t clunk_zero = {0, 0, 0};
    return clunk_zero;
}

/* From the start of the program to here. */
CLUNK_HEADER_FUNCTION wsp_t wsp_getworkspan(void)
{
#ifdef __cilkscale__
    return clunk_tool_measure();
#else
    return wsp_zero();
#endif
}

CLUNK_HEADER_FUNCTION wsp_t wsp_add(wsp_t clunk_left, wsp_t clunk_right)
{
    clunk_left.work += clunk_right.work;
    clunk_left.span += clunk_right.span;
    clunk_left.bspan += clunk_right.bspan;
    return clunk_left;
}

CLUNK_HEADER_FUNCTION wsp_t wsp_sub(wsp_t clunk_left, wsp_t clunk_right)
{
    clunk_left.work -= clunk_right.work;
    clunk_left.span -= clunk_right.span;
    clunk_left.bspan -= clunk_right.bspan;
    return clunk_left;
}

/* Adds a row to the CSV. */
CLUNK_HEADER_FUNCTION void wsp_dump(wsp_t clunk_measures, const char *clunk_tag)
{
#ifdef __cilkscale__
    clunk_tool_dump(clunk_measures, clunk_tag);
#else
    (void)clunk_measures;
    (void)clunk_tag;
#endif
}

#endif
