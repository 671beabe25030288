/* OpenCilk's keywords. To any compiler but clunkcc they mean the serial elision. */
#ifndef CLUNK_CILK_CILK_H
#define CLUNK_CILK_CILK_H

/* clunkcc defines these macros for what it hands to the host compiler untranslated. */
#if defined CLUNK_REFUSES_KEYWORDS || defined CLUNK_ELIDES_KEYWORDS || !defined __CLUNK__
#ifndef CLUNK_REFUSES_KEYWORDS
#define CLUNK_KEYWORD
#elif defined __cplusplus
#define CLUNK_KEYWORD \
    _Pragma("GCC error \"Cilk in C++ is not supported; move it to C, or use --serial\"")
#else
#define CLUNK_KEYWORD _Pragma("GCC error \"Cilk must be in a regular C file; or use --serial\"")
#endif
#define _Cilk_spawn CLUNK_KEYWORD
#define _Cilk_sync CLUNK_KEYWORD(void) 0
#define _Cilk_scope CLUNK_KEYWORD
#define _Cilk_for CLUNK_KEYWORD for
#define _Hyperobject(identity, reduce) CLUNK_KEYWORD
#endif

#define cilk_spawn _Cilk_spawn
#define cilk_sync _Cilk_sync
#define cilk_scope _Cilk_scope
#define cilk_for _Cilk_for
#define cilk_reducer _Hyperobject

#endif
