/* The instrumented elision: a serial program that tells a tool its series-parallel structure.
 * clunkcc writes the macros below into the program, and each tool's library defines the hooks.
 *
 * A *frame* owns children, and waits for them when it is left. It stands for a call of a function
 * that spawns, for a cilk_scope, spawned statement or iteration that does, or for a cilk_for, whose
 * children are its iterations. Frames and children nest on each thread. The exceptions are exit,
 * and longjmp, after which a hook may name a frame that is not the innermost. */
#ifndef CLUNK_TOOL_H
#define CLUNK_TOOL_H
#pragma GCC system_header

#include <clunk/frame_top.h>

typedef struct {
    const char *file, *function;
    unsigned line;
} ClunkToolSite;

/* Unlike what it stands for, it is safe from `#define int long`. A cast through it drops any
 * qualifiers from a pointer without a warning. */
typedef __UINTPTR_TYPE__ ClunkWord;

/* The tool chooses its value, such as the frame's depth. */
typedef unsigned long ClunkToolFrame;

/* `top` is that of the C function that it is in, after inlining. */
ClunkToolFrame clunk_tool_enter(const ClunkToolSite *, void *top);
void clunk_tool_sync(ClunkToolFrame, const ClunkToolSite *);
void clunk_tool_leave(ClunkToolFrame);

/* The arguments and the address for the result have been evaluated. */
void clunk_tool_begin_child(ClunkToolFrame, const ClunkToolSite *);
/* The rest of the child is an inlet, or the operator of `x += spawn`. */
void clunk_tool_begin_inlet(ClunkToolFrame);
/* The result has been stored, and the parent goes on. */
void clunk_tool_end_child(ClunkToolFrame);

ClunkToolFrame clunk_tool_enter_loop(const ClunkToolSite *, void *top);
/* Ends the loop's running iterations, if any. Returns how many, at least 1, are to run before the
 * next call. */
unsigned long clunk_tool_begin_iterations(ClunkToolFrame);
/* `unused` of those did not exist. */
void clunk_tool_leave_loop(ClunkToolFrame, unsigned long unused);

static __inline__ __attribute__((__always_inline__, __unused__)) void
clunk_tool_clean_up(const ClunkToolFrame *clunk_frame)
{
    clunk_tool_leave(*clunk_frame);
}

#define CLUNK_SITE(file, function, line) \
    __extension__({ \
        static const ClunkToolSite clunk_site = {file, function, line}; \
        &clunk_site; \
    })

/* An inner frame hides the name of the outer one. */
#define CLUNK_FRAME(site) \
    const ClunkToolFrame clunk_frame \
        __attribute__((__cleanup__(clunk_tool_clean_up), __unused__)) = \
            clunk_tool_enter(site, CLUNK_FRAME_TOP())

#define CLUNK_LOOP(site) \
    const ClunkToolFrame clunk_loop = clunk_tool_enter_loop(site, CLUNK_FRAME_TOP()); \
    ClunkWord clunk_unused = 0

/* Host compilers instrument the assignment of a record, but not its passage into or out of a call.
 * This ends a statement expression that has copied one, and keeps the copy from being elided. */
#define CLUNK_KEEP_COPY(record) \
    if (sizeof record > 16) \
        __asm__ __volatile__("" : : : "memory"); \
    record

#define CLUNK_ITERATION \
    (clunk_unused = (clunk_unused ? clunk_unused : clunk_tool_begin_iterations(clunk_loop)) - 1)

#endif
