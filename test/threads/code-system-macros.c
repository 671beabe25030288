// A macro with Cilk in it may use those that gcc's and clang's headers define differently.
// UNSUPPORTED: races
// RUN: %threads %s -O2 -Wall -Werror -Wno-host-only -Wno-inexact-math
// RUN: %clunkcc -Wall -Werror -Wno-host-only -Wno-inexact-math %s -lm -o %t && %run_threads %t
//
// Where the host compiler's value of a macro cannot be told from the rest, clang's is not used.
// RUN: not %clunkcc --host-cc=gcc -fsyntax-only -w -DASKS %s 2>&1 | FileCheck %s
#include "code-checks.h"

#include <assert.h>
#include <cilk/cilk.h>
#include <float.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <tgmath.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define FORALL(i, count, ...) \
    cilk_for (int i = 0; i < count; i++) { \
        __VA_ARGS__; \
    }
#define BOTH(first, second) \
    cilk_scope { \
        cilk_spawn { first; } \
        second; \
    }
#define FETCH(operation, ...) atomic_fetch_##operation(__VA_ARGS__)

typedef struct {
    int first, second;
} Pair;

static void zero(void *view)
{
    *(double *)view = 0;
}

static void add(void *left, void *right)
{
    *(double *)left += *(double *)right;
}

static void atomics(void)
{
    atomic_int count = 0, bits, slots[100];
    atomic_flag lock = ATOMIC_FLAG_INIT;
    _Atomic Pair pair;
    int guarded = 0;
    BOTH(atomic_init(&bits, 0), atomic_store(&pair, ((Pair){1, 2})));
    FORALL(i, 100, atomic_fetch_add(&count, 1); FETCH(or, &bits, 1 << i % 8));
    FORALL(i, 100, atomic_store_explicit(&slots[i], atomic_load(&count), memory_order_release);
           int expected = 100; atomic_compare_exchange_strong(&slots[i], &expected, i));
    FORALL(i, 100, while (atomic_flag_test_and_set(&lock)); guarded += atomic_exchange(slots + i, 0);
           atomic_thread_fence(memory_order_seq_cst);
           atomic_flag_clear_explicit(&lock, memory_order_release));
#ifdef ASKS
    // CHECK: :[[@LINE+1]]:{{.*}} error: cannot rewrite this code: this use of a macro also asks
    FORALL(i, 100, atomic_store(&slots[i], __GNUC__));
#endif
    EXPECT(count, 100);
    EXPECT(bits, 255);
    EXPECT(guarded, 4950);
    EXPECT(atomic_load(&pair).second, 2);
}

static void generic_math(void)
{
    float roots[100];
    double sizes[100], exponent = 2, scale[1] = {3};
    double cilk_reducer(zero, add) total = 0;
    FORALL(i, 100, roots[i] = sqrt((float)i * i); sizes[i] = sizeof sqrt(roots[i]));
    FORALL(i, 100, total += fabs(pow(sqrt(roots[i] * roots[i]), exponent)) * fmax(*scale, 1));
    EXPECT(total, 3 * 328350);
    FORALL(i, 100, sizes[i] += creal(exp(I * 0 * sizes[i])) + 0 * fabs(total); assert(sizes[i] > 0));
    EXPECT(roots[7], 7);
    EXPECT(sizes[7], sizeof(float) + 1);
    EXPECT(cos(sizes[7] - 5) + log(fabs(roots[1])), 1);
}

static void others(int count, ...)
{
    long results[4];
    va_list list;
    va_start(list, count);
    BOTH(results[0] = offsetof(Pair, second) + (DBL_MAX > INT64_MAX) + isnan(NAN) * 0,
         results[1] = va_arg(list, int) + (UINT_MAX == UINT32_C(4294967295)));
    va_end(list);
    EXPECT(results[0], 5);
    EXPECT(results[1], 8);
#ifdef __SSE2__
    FORALL(i, 4, results[i] = _mm_extract_epi16(
                     _mm_slli_si128(_mm_shuffle_epi32(_mm_set_epi32(i, 0, 0, 0), 3), 2), 1));
    EXPECT(results[3], 3);
#endif
}

int main(void)
{
    atomics();
    generic_math();
    others(1, 7);
    return failures;
}
