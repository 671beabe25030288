// Text that moves out of its function keeps the macros, conditions and pragmas of its place.
// RUN: %threads %s -Wall -Wextra -Werror -Wno-host-only -fopenmp-simd
// RUN: %clunkcc %s -Wall -Wextra -Werror -Wno-host-only -fopenmp-simd --host-cc=%clang -lm -o %t
// RUN: %run_threads %t
//
// Also with a byte order mark and the line ends of Windows.
// RUN: printf '\357\273\277' > %t.c && sed 's/$/\r/' %s >> %t.c
// RUN: %clunkcc -I%S -w -Werror=serial-spawns %t.c -o %t && %run_threads %t
#include "code-checks.h"

#include <assert.h>
#include <cilk/cilk.h>
#include <string.h>

enum { N = 100 };
static int out[N];

#define VALUE 1

static void changing_macros(void)
{
    int cells[2] = {10, 20};
    cilk_for (int i = 0; i < N; i++) {
        out[i] = VALUE;
#undef VALUE
#define VALUE \
    (cells[0] + 2)
        cilk_spawn {
#define INNER cells[1]
            out[i] += VALUE + INNER;
#pragma push_macro("VALUE")
#undef VALUE
#define VALUE 300
        }
        cilk_sync;
        out[i] += VALUE;
#pragma pop_macro("VALUE")
    }
    EXPECT(out[9] + VALUE + INNER, 1 + 32 + 300 + 12 + 20);
#undef VALUE
#define VALUE 4000
}

static void conditions(void)
{
    int cells[1] = {1};
#if VALUE == 4000
    cilk_for (int i = 0; i < N; i++)
#elif VALUE
    cilk_for (int i = 1; i < N; i++)
#else
    for (;;)
#endif
    {
#if 0
        cells = this is not even C;
#elif defined UNDEFINED
        cells[0]++;
#else
        out[i] = cells[0];
    }
    cilk_for (int i = 0; i < N; i++) {
#endif
        out[i] += VALUE; /* A comment
#endif
        with a directive. */
    }
    EXPECT(sum_of(out, N), N * 4001);
}

#ifdef UNDEFINED
static int two_headers(long n)
{
#else
static int two_headers(int n)
{
#endif
    cilk_for (int i = 0; i < N; i++)
        out[i] = n;
#ifdef VALUE
    return out[N - 1];
}
#else
    return 0;
}
#endif

#define QUOTE(text) #text
#define NAME_AND_VALUE(name) (strlen(QUOTE(name)) + name##_twin[0] + name[0])
#define DEFINE_FILL(name, type) \
    static void name(type *cells, int count) \
    { \
        type value[1] = {sizeof(type) + sizeof __func__}; \
        cilk_for (int i = 0; i < count; i++) \
            cells[i] = value[0]; \
    } \
    static type name##_sum(const type *cells, int count) \
    { \
        if (count == 1) \
            return *cells; \
        type left = cilk_spawn name##_sum(cells, count / 2); \
        type right = name##_sum(cells + count / 2, count - count / 2); \
        cilk_sync; \
        return left + right; \
    }

DEFINE_FILL(fill, int)
DEFINE_FILL(wide, double)

static void expansions(void)
{
    struct { int cells; } record = {1};
    int cells[1] = {2}, cells_twin[1] = {3}, first = __COUNTER__;
    double reals[N];
#define cells_twin cells_twin
#define MEMBER(from) (from.cells + cells[0])
    cilk_for (int i = 0; i < N; i++)
        out[i] = (int)NAME_AND_VALUE(cells) + MEMBER(record) + __COUNTER__ - first;
    EXPECT(out[5] + __COUNTER__ - first, 10 + 3 + 1 + 2);
    fill(out, N);
    wide(reals, N);
    EXPECT(fill_sum(out, N) + wide_sum(reals, N), N * (9 + 13));
}

static void pragmas(const int *from)
{
#pragma pack(push, 1)
    struct tight { char tag; int value; } tight = {0, 1};
    cilk_for (int i = 0; i < N; i++) {
        struct own { char tag; long value; };
        out[i] = (int)(sizeof(struct own) + sizeof tight) + tight.value;
    }
#pragma pack(pop)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-variable"
    int count = 2;
    cilk_for (int i = 0; i < N; i++) {
        int unused, sum = 0;
#pragma omp simd reduction(+ : sum) aligned(from : 4)
        for (int j = 0; j < count; j++)
            sum += from[j];
        out[i] += sum;
    }
#pragma GCC diagnostic pop
    EXPECT(sum_of(out, N), N * (9 + 5 + 1 + 7));
}

#ifdef __clang__
#define LIKELY(condition) (condition)
#define PREFETCH(address)
#define RESTRICT restrict
#else
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PREFETCH(address) __builtin_prefetch(address)
#define RESTRICT __restrict__
#endif

// What gcc alone sees here does no more than read.
static void either_compiler(const int *RESTRICT from, const int *ahead, int only_gcc)
{
    typedef long Wide;
    int cells[1] = {1};
    (void)ahead;
    cilk_for (int i = 0; i < N; i++) {
        PREFETCH(&ahead[i & 1]);
        if (LIKELY(cells[0]))
#ifdef __clang__
            out[i] = from[0] + 5 + i;
#else
            out[i] = (int)(Wide)from[0] + only_gcc + i;
#endif
    }
    EXPECT(sum_of(out, N) + (Wide)only_gcc, N * 8 + 4950 + 5);
}

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

static void hints(void)
{
    INDEPENDENT
    cilk_for (int i = 0; i < N; i++)
        out[i] = 1;
#ifndef __clang__
#pragma GCC ivdep
#endif
    cilk_for (int i = 0; i < N; i++)
        out[i]++;
    EXPECT(sum_of(out, N), N * 2);
}

#line 500 "elsewhere.y"
static void lines(void)
{
    cilk_for (int i = 0; i < N; i++) {
#ifdef UNDEFINED
        out[i] = 0;
#endif
        out[i] = __LINE__ + (int)strlen(__FILE__);
    }
#ifdef UNDEFINED
    out[0] = 0;
#else
    out[0] += __LINE__;
#endif
    EXPECT(out[0] + __LINE__, 506 + 11 + 511 + 513);
}

int main(void)
{
    changing_macros();
    conditions();
    EXPECT(two_headers(3), 3);
    expansions();
    pragmas((int[]){3, 4});
    either_compiler((int[]){3}, out, 5);
    hints();
    lines();
    return failures;
}
