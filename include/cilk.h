/* MIT Cilk-5. clunkcc knows its keywords in any .cilk file, and includes this header there. */
#ifndef CLUNK_CILK_H
#define CLUNK_CILK_H

#define cilk_main main
#define Cilk_alloca(size) __builtin_alloca(size)

#endif
