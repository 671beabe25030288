// A spawn passes and delivers what the plain call would, whatever the types and the callee.
// RUN: %threads %s -Wall -Wextra -Werror -Wno-host-only
// RUN: %clunkcc %s -Wall -Wextra -Werror -Wno-host-only --host-cc=%clang -Wno-deprecated-non-prototype -lm -o %t
// RUN: %run_threads %t
#include "code-checks.h"

#include <cilk/cilk.h>
#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

typedef struct { const int tag; long values[40]; } Big;
typedef struct { _Alignas(64) int value; } Aligned;
typedef struct { unsigned low : 3, high : 9; struct { int inner : 7; }; } Bits;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;
typedef int (*Unary)(int);

static int twice(int n) { return 2 * n; }
static int negate(int n) { return -n; }
static Unary choose(int which) { return which ? twice : negate; }
static void *same(void *pointer) { return pointer; }
static void store(int *target, int value) { *target = value; }
static Big grow(Big big) { return big.values[39]++, big; }
static Aligned aligned(Aligned in) { return (Aligned){in.value + (int)((size_t)&in % 64)}; }
static long double half(long double x) { return x / 2; }
static double complex turn(double complex z) { return z * I; }

static void targets(void)
{
    Bits bits = {0}, *at = &bits;
    Packed packed = {0};
    int array[3] = {0}, index = 0, *cursor = array + 2;
    register int fast;
    volatile int changing;
    _Atomic int atomic = 1;
    bool truth;
    double converted;
    enum { NO, YES, BOTH } answer;
    bits.low = cilk_spawn twice(7);
    at->high = cilk_spawn twice(100);
    bits.inner = cilk_spawn negate(5);
    packed.value = cilk_spawn twice(3);
    array[index++] = cilk_spawn twice(1);
    index++[array] = cilk_spawn twice(2);
    *cursor++ = cilk_spawn twice(3);
    fast = cilk_spawn twice(4);
    changing = cilk_spawn twice(5);
    atomic = cilk_spawn twice(6);
    truth = cilk_spawn twice(128);
    converted = cilk_spawn twice(7);
    answer = cilk_spawn twice(1);
    const int constant = cilk_spawn twice(8), second = cilk_spawn twice(9);
    __auto_type deduced = cilk_spawn half(5);
    cilk_sync;
    EXPECT(bits.low + bits.high + bits.inner + packed.value, 6 + 200 - 5 + 6);
    EXPECT(array[0] * 100 + array[1] * 10 + array[2], 246);
    EXPECT(fast + changing + atomic + truth + converted + (answer == BOTH), 8 + 10 + 12 + 1 + 14 + 1);
    EXPECT(constant + second + deduced * 2, 16 + 18 + 5);
}

static void pointers_to_local_types(int n)
{
    struct local { int value; } object = {3}, *pointer, *pointers[2];
    int matrix[n][n], (*row)[n];
    matrix[1][1] = 4;
    pointer = cilk_spawn same(&object);
    pointers[1] = cilk_spawn same(&object);
    row = cilk_spawn same(matrix);
    struct local *declared = cilk_spawn same(&object);
    cilk_sync;
    EXPECT(pointer->value + pointers[1]->value + row[1][1] + declared->value, 13);
}

static void values(void)
{
    Big big = {1, {[39] = 5}};
    Big grown = cilk_spawn grow(big);
    big.values[39] = 0;
    Aligned first = cilk_spawn aligned((Aligned){3}), second;
    second = cilk_spawn aligned((Aligned){4});
    long double precise = cilk_spawn half(0x1p63L + 1);
    double complex turned = cilk_spawn turn(2);
    Unary chosen = cilk_spawn choose(1);
    int (*const spelled)(int) = cilk_spawn choose(0);
    div_t parts = cilk_spawn div(17, 5);
    void *null = cilk_spawn same(0);
    cilk_sync;
    EXPECT(grown.tag + grown.values[39] + first.value + second.value, 14);
    EXPECT((precise - 0x1p62L) * 2 + cimag(turned) + chosen(5) + spelled(1), 12);
    EXPECT(parts.quot * 10 + parts.rem + !null, 33);
}

static int add(int count, ...)
{
    va_list list;
    va_start(list, count);
    double sum = va_arg(list, double);
    while (count--)
        sum += va_arg(list, int);
    va_end(list);
    return (int)sum;
}

static int thrice(int n) { return 3 * n; }
#define thrice(n) thrice((n) + 1)

static void callees(Unary parameter)
{
    struct { Unary member; } table[] = {{negate}, {twice}};
    int results[9], index = 0, late(int);
    char text[16], small = 2;
    results[0] = cilk_spawn parameter(1);
    results[1] = cilk_spawn (*parameter)(2);
    results[2] = cilk_spawn table[++index].member(3);
    results[3] = cilk_spawn choose(0)(4);
    results[4] = cilk_spawn add(2, 1.0f, small, true);
    results[5] = cilk_spawn late(5);
    results[6] = cilk_spawn thrice(1);
    results[7] = cilk_spawn snprintf(text, sizeof text, "%s%d", "n", 12);
    results[8] = cilk_spawn __builtin_popcount(7);
    double root = cilk_spawn sqrt(16);
    cilk_sync;
    EXPECT(sum_of(results, 9) + root + !strcmp(text, "n12"), 2 + 4 + 6 - 4 + 4 + 6 + 6 + 3 + 3 + 5);
}

int late(int n) { return n + 1; }

#define BOTH(first, second) do { cilk_spawn first; second; cilk_sync; } while (0)
#define SPAWN_INTO(target, function, ...) target = cilk_spawn function(__VA_ARGS__)

static int places(int n)
{
    int results[8] = {0};
    BOTH(store(results, 1), store(results + 1, 2));
    if (n)
        SPAWN_INTO(results[2], twice, 2);
    else
        cilk_sync;
    switch (n) {
    case 1:
        cilk_spawn store(results + 3, 8);
        break;
    default:
        return 0;
    }
    cilk_scope {
        for (int i = 4; i < 6; i++)
            cilk_spawn { results[i] = 4 << (i - 2); }
        if (n == 1)
            goto done;
        results[4] = 0;
    }
done:
    EXPECT(results[4] + results[5], 48);
    while (n < 3)
        cilk_scope {
            cilk_spawn store(results + 5 + n, 32 << n);
            if (++n == 2)
                continue;
            break;
        }
    cilk_sync;
    return (int)sum_of(results, 8);
}

// ==== Recursions, each of which is compiled twice ====

static int counted(int n)
{
    static _Atomic int calls;
    calls++;
    if (n > 0) {
        cilk_spawn counted(n - 1);
        counted(n - 1);
    }
    cilk_sync;
    return calls;
}

static long old_style(n, scale, text) register int n; float scale; char text[];
{
    long left, right;
    if (n < 2)
        return (long)(n * scale) + (*text != 'a');
    left = cilk_spawn old_style(n - 1, scale, text);
    right = old_style(n - 2, scale, text);
    cilk_sync;
    return left + right;
}

static Big with_records(Big big, const int depth)
{
    if (!depth)
        return grow(big);
    Big left = cilk_spawn with_records(big, depth - 1);
    Big right = with_records(big, depth - 1);
    cilk_sync;
    big.values[39] = left.values[39] + right.values[39];
    return big;
}

static int with_arrays(int n, int rows[][n], int depth)
{
    int own[depth + 1], *more = __builtin_alloca(sizeof *more);
    if (!depth)
        return rows[1][0];
    own[depth] = cilk_spawn with_arrays(n, rows, depth - 1);
    *more = cilk_spawn with_arrays(n, rows, depth - 1);
    cilk_sync;
    return own[depth] + *more;
}

static int (*with_declarator(int depth))(int)
{
    if (!depth)
        return strcmp(__func__, "with_declarator") ? negate : twice;
    Unary left = cilk_spawn with_declarator(depth - 1), right = with_declarator(depth - 1);
    cilk_sync;
    return left == right ? left : negate;
}

static int odd(int n);

__extension__ static inline __attribute__((hot)) int even(int n)
{
    if (!n)
        return 1;
    int left = cilk_spawn odd(n - 1), right = odd(n - 1);
    cilk_sync;
    return left + right;
}

[[gnu::noinline]] static int odd(int n)
{
    int parts[2];
    cilk_for (int i = 0; i < 2; i++)
        parts[i] = n ? even(n - 1) : 0;
    return parts[0] + parts[1];
}

static void hides_its_name(int hides, int *hides_its)
{
    if (!hides) {
        *hides_its = 1;
        return;
    }
    int left, right;
    cilk_spawn { hides_its_name(hides - 1, &left); }
    cilk_spawn hides_its_name(hides - 1, &right);
    cilk_sync;
    *hides_its = left + right;
}

int main(void)
{
    targets();
    pointers_to_local_types(2);
    values();
    callees(twice);
    EXPECT(places(1), 255);
    EXPECT(counted(8), 511);
    EXPECT(old_style(15, 2.0, "a"), 1220);
    EXPECT(with_records((Big){0}, 6).values[39], 64);
    EXPECT(with_arrays(2, (int[][2]){{0, 0}, {3, 0}}, 6), 192);
    EXPECT(with_declarator(6)(4), 8);
    EXPECT(even(8), 256);
    int leaves;
    hides_its_name(6, &leaves);
    EXPECT(leaves, 64);
    return failures;
}

// These must not reach the code that clunkcc adds after the program.
#define twice 2
#define high low
#ifdef __x86_64__
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#pragma GCC target("sse4.2")
#endif
