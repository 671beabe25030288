/* Cilk Plus's interface to its race detector, here to that of -fsanitize=cilk. */
#ifndef CLUNK_CILKTOOLS_CILKSCREEN_H
#define CLUNK_CILKTOOLS_CILKSCREEN_H
#pragma GCC system_header

#include <cilk/cilk_api.h>
#include <cilk/cilksan.h>

#define __cilkscreen_disable_checking __cilksan_disable_checking
#define __cilkscreen_enable_checking __cilksan_enable_checking
#define __cilkscreen_disable_instrumentation __cilksan_disable_checking
#define __cilkscreen_enable_instrumentation __cilksan_enable_checking
#define __cilkscreen_acquire_lock __cilksan_acquire_lock
#define __cilkscreen_release_lock __cilksan_release_lock

#endif
