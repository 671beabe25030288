/* OpenCilk's keywords. To any compiler but clunkcc they mean the serial elision. */
#ifndef CLUNK_CILK_CILK_H
#define CLUNK_CILK_CILK_H

#ifndef __CLUNK__
#define _Cilk_spawn
#define _Cilk_sync (void)0
#define _Cilk_scope
#define _Cilk_for for
#define _Hyperobject(identity, reduce)
#endif

#define cilk_spawn _Cilk_spawn
#define cilk_sync _Cilk_sync
#define cilk_scope _Cilk_scope
#define cilk_for _Cilk_for
#define cilk_reducer _Hyperobject

#endif
