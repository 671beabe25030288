// Every spelling of an integer reduction needs no joins, and every update of a reducer no view.
// RUN: %clunkcc -fsyntax-only --explain -w %s | grep -c 'joins: none' | grep -x 28
// RUN: %clunkcc -fsyntax-only --explain -w -DNEAR_MISSES %s | not grep 'joins: none'
// RUN: %clunkcc -fsyntax-only --dump-ir=keep-totals -w %s | FileCheck %s
// RUN: %unoptimised %portable %compare %s -w
// RUN: %unoptimised %portable %compare %s -w -DNEAR_MISSES
#include <cilk/cilk.h>
#include <stddef.h>
#include <stdio.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))

static unsigned plus(unsigned a, unsigned b) { return a + b; }
static int larger(int a, int b)
{
    if (a < b)
        return b;
    return a;
}

#define PAIR(name, Type, ...) \
    static Type name(int n, unsigned seed) \
    { \
        if (n <= 0) \
            return seed * 2654435761u >> 7 | 1; \
        Type a = cilk_spawn name(n - 1, 2 * seed); \
        Type b = name(n - 2, 2 * seed + 1); \
        cilk_sync; \
        __VA_ARGS__; \
    }

#define ARRAY(name, spawns, slot, fold) \
    static long name(int n, unsigned seed) \
    { \
        long r[6], total = n; \
        int width = 2 + seed % 3, i; \
        if (n <= 4) \
            return seed % 101; \
        spawns r[slot] = cilk_spawn name(n - 1, 5 * seed + i); \
        cilk_sync; \
        fold; \
        return total + i; \
    }

#ifndef NEAR_MISSES
#define CASES(PAIR, ARRAY) \
    PAIR(sum, unsigned, return a + b) \
    PAIR(less_one, unsigned, return b - 1 + a - n) \
    PAIR(wider, unsigned, return (unsigned long)a + b) \
    PAIR(by_helper, unsigned, return plus(a, b)) \
    PAIR(either, unsigned, return a | b) \
    PAIR(both, long, return a & b & ~2l) \
    PAIR(parity, int, a ^= b; return a ^ n) \
    PAIR(product, unsigned long, return a * 3 * b) \
    PAIR(by_macro, int, return MAX(MAX(a, b), n)) \
    PAIR(nested, int, return a < b ? (a < n ? a : n) : (b < n ? b : n)) \
    PAIR(by_if, int, if (b > a) a = b; return a) \
    PAIR(by_else, int, int m; if (a >= b) m = b; else m = a; return m) \
    PAIR(by_returns, int, if (!(a <= b)) return a; return b) \
    PAIR(by_function, int, return larger(a, b)) \
    ARRAY(below, for (i = 0; i < 4; i++), i, for (i = 0; i < 4; i++) total += r[i]) \
    ARRAY(up_to, for (i = 0; i <= 3; i++), i, for (i = 0; i <= 3; i++) total += r[i]) \
    ARRAY(mirrored, for (i = 0; width > i; i++), i, for (i = 0; width > i; ++i) total = r[i] + total) \
    ARRAY(unequal, for (i = 0; i != width; i++), i, for (i = 0; i != width; i++) total += r[i]) \
    ARRAY(last, for (i = 0; i <= width - 1; i++), i, for (i = 0; i < width; i++) total += r[i]) \
    ARRAY(from_one, for (i = 1; i <= width; i++), i - 1, for (i = 1; i <= width; i++) total += r[i - 1]) \
    ARRAY(down, for (i = 0; i < width; i++), i, for (i = width - 1; i >= 0; i--) total += r[i]) \
    ARRAY(all_down, for (i = width; i--;), i, for (i = width; i-- > 0;) total += r[i]) \
    ARRAY(sized, for (i = 0; i < 3; i++), i, for (int k = 0; k != sizeof(char[3]); k++) total += r[k]) \
    ARRAY(by_while, for (i = 0; i < 4; i++), i, i = 0; while (i < 4) total += r[i++]) \
    ARRAY(by_do, for (i = 0; i < 4; i++), i, i = 0; do total += r[i]; while (++i < 4)) \
    ARRAY(masks, for (i = 0; i < 4; i++), i, for (i = 0; i < 4; i++) total |= r[i]; return total) \
    ARRAY(best, for (i = 0; i < 4; i++), i, for (i = 3; i >= 0; i--) if (total < r[i]) total = r[i]; return total)
#else
#define CASES(PAIR, ARRAY) \
    PAIR(difference, unsigned, return a - b) \
    PAIR(mixed, unsigned, return (a | b) + n) \
    PAIR(narrowed, long, return (int)(a << 9) > (int)(b << 9) ? a : b) \
    PAIR(truncated, unsigned long, return (unsigned)(a * b)) \
    ARRAY(negated, for (i = 0; i < width; i++), i, for (i = 0; i < width; i++) total -= r[i]) \
    ARRAY(one_short, for (i = 0; i <= width; i++), i, for (i = 0; i < width; i++) total += r[i]) \
    ARRAY(no_first, for (i = 0; i < width; i++), i, for (i = width - 1; i > 0; i--) total += r[i]) \
    ARRAY(from_above, for (i = width; i >= 0; i--), i, for (i = 0; i < width; i++) total += r[i]) \
    ARRAY(shifted, for (i = 0; i < width; i++), i, for (i = 1; i < width; i++) total += r[i - 1]) \
    ARRAY(halved, for (i = 0; i < 4; i++) if (i % 2 == 0), i / 2, for (i = 0; i < 2; i++) total += r[i])
#endif
CASES(PAIR, ARRAY)

#ifndef NEAR_MISSES
static long by_subscripts(int n)
{
    long r[2];
    if (n < 2)
        return n;
    r[0] = cilk_spawn by_subscripts(n - 1);
    r[1] = by_subscripts(n - 2);
    cilk_sync;
    return r[0] + r[1];
}
#define OTHERS by_subscripts(10)
#else
// Leaves may give 0, and their parents do not divide.
static long divided(int n, int seed)
{
    long r[4], total = 1;
    if (n == 0)
        return seed % 3;
    for (int i = 0; i < 4; i++)
        r[i] = cilk_spawn divided(n - 1, seed + i);
    cilk_sync;
    if (n == 1)
        return seed + 1;
    for (int i = 0; i < 4; i++)
        total += 1000 / r[i];
    return total;
}

// The bytes that stay 0 have terms too.
static int packed(int n)
{
    unsigned long bytes = 0;
    int total = 0;
    if (n == 0)
        return 3;
    for (int i = 0; i < 3; i++)
        ((unsigned char *)&bytes)[i] = cilk_spawn packed(n - 1);
    cilk_sync;
    for (int i = 0; i < 8; i++)
        total += ((unsigned char *)&bytes)[i] + 1;
    return total;
}
#define OTHERS 1000 * divided(3, 1) + packed(2)
#endif

static void zero(void *view) { *(int *)view = 0; }
static void add(void *left, void *right) { *(int *)left += *(int *)right; }
static void keep_larger(void *left, void *right) { *(int *)left = larger(*(int *)left, *(int *)right); }
static int cilk_reducer(zero, add) count, cilk_reducer(zero, keep_larger) most;
static void either_bit(void *left, void *right) { *(int *)left |= *(int *)right; }
static int cilk_reducer(zero, either_bit) bits;

// CHECK-LABEL: function update(
// CHECK-NOT: view_by
// CHECK-COUNT-5: clunk_total_add(
// CHECK-COUNT-6: clunk_total_max(
// CHECK: clunk_total_or(
// CHECK-NOT: view_by
// CHECK: function
static void update(int n, int x)
{
    if (n > 0) {
        cilk_spawn update(n - 1, x * 3 % 1009);
        update(n - 2, x * 7 % 1013);
        return;
    }
    count++;
    count -= x;
    count = x + count + 1;
    count = count - 2 + x;
    count += x > 500;
    if (x > most)
        most = x;
    if (!(most >= x + 1))
        most = x + 1;
    most = x + 2 > most ? x + 2 : most;
    most = MAX(most, x + 3);
    most = larger(most, x + 4);
    most = larger(x + 5, most);
    bits = 1 << x % 29 | bits;
}

int main(void)
{
#define SHOW(name, ...) printf(#name " %ld\n", (long)name(8, 1));
    CASES(SHOW, SHOW)
    update(9, 1);
    printf("%d %d %d %ld\n", count, most, bits, OTHERS);
}
