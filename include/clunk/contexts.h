/* How C calls a Cilk-5 procedure: `EXPORT(name)(context, ...)`. Here any function may call one, so
 * a context only stands for the runtime's options. A part of <cilk.h>. */
#ifndef CLUNK_CONTEXTS_H
#define CLUNK_CONTEXTS_H
#pragma GCC system_header

#include <clunk/option_parser.h>

typedef struct ClunkContext {
    char clunk_nothing;
} CilkContext;

/* Removes those options from the arguments. */
CLUNK_HEADER_FUNCTION CilkContext *Cilk_init(int *clunk_argc, char **clunk_argv)
{
    static CilkContext clunk_context;
    const char *const clunk_own[] = {0};
    int clunk_taken = clunk_argc ? clunk_take_options(*clunk_argc, clunk_argv, clunk_own) : 0;
    if (clunk_taken) {
        *clunk_argc -= clunk_taken;
        __builtin_memmove(clunk_argv + 1, clunk_argv + 1 + clunk_taken,
                          (unsigned)(*clunk_argc - 1) * sizeof *clunk_argv);
        clunk_argv[*clunk_argc] = 0;
    }
    return &clunk_context;
}

CLUNK_HEADER_FUNCTION void Cilk_terminate(CilkContext *clunk_context)
{
    (void)clunk_context;
}

/* This suits a declaration as well as a call. */
#define CLUNK_WITHOUT_CONTEXT(context, ...) (__VA_ARGS__)
#if !defined __CILK__ && !defined EXPORT /* A .cilk file gets it from clunkcc. */
#define EXPORT(procedure) procedure CLUNK_WITHOUT_CONTEXT
#endif

#endif
