/* MIT Cilk-5. clunkcc knows its keywords in any .cilk file, and includes this header there, before
 * the program has chosen its feature macros. So it includes nothing that those affect. */
#ifndef CLUNK_CILK_H
#define CLUNK_CILK_H
#pragma GCC system_header

#include <clunk/workers.h>
#include <stddef.h>

/* clunkcc defines the first for a .cilk file that needs this. */
#if defined CLUNK_USES_CONTEXTS || !defined __CILK__
#include <clunk/contexts.h>
#endif

#define cilk_main main
#define Self clunk_worker_number()
#define Cilk_active_size clunk_worker_count()

#define Cilk_alloca(size) __builtin_alloca(size)
#define Cilk_malloc __builtin_malloc
#define Cilk_calloc __builtin_calloc
#define Cilk_realloc __builtin_realloc
#define Cilk_free __builtin_free
#define Cilk_fence() __sync_synchronize()

#ifdef __cplusplus
extern "C" {
#endif
extern void exit(int) __attribute__((__nothrow__, __noreturn__));
extern void __assert_fail(const char *, const char *, unsigned, const char *)
    __attribute__((__nothrow__, __noreturn__));
#ifdef __cplusplus
}
#endif

#define Cilk_exit(status) exit(status)
#define Cilk_die(...) (fprintf(stderr, __VA_ARGS__), exit(1))
#ifdef NDEBUG
#define Cilk_assert(condition) ((void)0)
#else
#define Cilk_assert(condition) \
    ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __func__))
#endif

/* The device has its own versions of Cilk_lock and Cilk_unlock, which use the second word too. */
typedef volatile int Cilk_lockvar[2];

CLUNK_HEADER_FUNCTION void Cilk_lock_init(volatile int *lock)
{
    lock[0] = lock[1] = 0;
}

extern int clunk_sched_yield(void) __asm__("sched_yield");

/* Workers may outnumber cores, so the holder may be waiting for this one's. */
CLUNK_HEADER_FUNCTION void Cilk_lock(volatile int *lock)
{
    int spins_left = 1000;
    while (__sync_lock_test_and_set(lock, 1))
        while (__atomic_load_n(lock, __ATOMIC_RELAXED)) {
            if (spins_left > 0)
                spins_left--;
            else
                clunk_sched_yield();
        }
}

CLUNK_HEADER_FUNCTION void Cilk_unlock(volatile int *lock)
{
    __sync_lock_release(lock);
}

/* In nanoseconds. */
__extension__ typedef long long Cilk_time;

#ifdef __cilkscale__
#include <cilk/cilkscale.h>
#define Cilk_user_work ((Cilk_time)clunk_tool_measure().work)
#define Cilk_user_critical_path ((Cilk_time)clunk_tool_measure().span)
#else
#define Cilk_user_work ((Cilk_time)0)
#define Cilk_user_critical_path ((Cilk_time)0)
#endif

/* From -cilk-profile and the like. The tool then prints only what it is asked for. */
#ifdef CLUNK_CILK5_PROFILE
int clunk_tool_is_for_cilk5 __attribute__((__weak__));
#endif

extern int clunk_clock_gettime(int clock, void *time) __asm__("clock_gettime");

CLUNK_HEADER_FUNCTION Cilk_time Cilk_get_wall_time(void)
{
    enum { monotonic = 1 };
    long time[2];
    clunk_clock_gettime(monotonic, time);
    return (Cilk_time)time[0] * 1000000000 + time[1];
}

CLUNK_HEADER_FUNCTION double Cilk_wall_time_to_sec(Cilk_time time)
{
    return (double)time * 1e-9;
}

#define Cilk_get_time Cilk_get_wall_time
#define Cilk_time_to_sec Cilk_wall_time_to_sec

#endif
