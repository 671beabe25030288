// The host's spawns, in each form, with both host compilers and without a warning from either.
// RUN: %compare %s -Wall -Wextra -Werror
// RUN: %compare %one_memory %s -Wall -Wextra -Werror --host-cc=%clang
// RUN: %clunkcc -std=c11 -pedantic -Wall -Wextra -Wcast-qual -Werror %s -o %t
// RUN: env CLUNK_DEVICE=cpu CLUNK_STATS=%t.json %t together
// RUN: FileCheck %s < %t.json
// CHECK: "jobs": 1,
#include <cilk/cilk.h>
#include <stdbool.h>
#include <stdio.h>

#define SPAWN_INTO(target, ...) target = cilk_spawn sum(__VA_ARGS__)

typedef struct { int low, high; } Bounds;
enum colour { RED, GREEN = 5 };

static int numbers[100];

static long sum(const int *from, int count)
{
    static const int weights[] = {1, 2, 3};
    if (count <= 1)
        return count ? *from * weights[*from % 3] : 0;
    long left = cilk_spawn sum(from, count / 2);
    long right = sum(from + count / 2, count - count / 2);
    cilk_sync;
    return left + right;
}

static Bounds widen(Bounds bounds, enum colour by, bool twice)
{
    return (Bounds){bounds.low - (int)by, bounds.high + (int)by * (1 + twice)};
}

static const int *middle(const int *from, int count) { return from + count / 2; }
static void clear_last(void) { numbers[99] = 0; }

static int draws;
static int draw(void) { return ++draws; }

static void together(void)
{
    long parts[50], total = 5;
    Bounds bounds = cilk_spawn widen((Bounds){1, 2}, GREEN, 7);
    const int *found = cilk_spawn middle(numbers, 20);
    for (int i = 0; i < 50; i++)
        parts[i] = cilk_spawn sum(numbers, i);
    SPAWN_INTO(double converted, numbers, 9);
    total -= cilk_spawn sum(numbers, 4);
    bool any = cilk_spawn sum(numbers + 64, 1);
    cilk_spawn clear_last();
    long called = sum(numbers, 30);
    cilk_sync;
    printf("%d %d %d %ld %g %ld %d %ld\n", bounds.low, bounds.high, *found, parts[49], converted, total, any, called);
}

/* These children may not be held back until the sync. */
static void at_once(void)
{
    struct { unsigned bits : 5; } narrow;
    long totals[3];
    const long constant = cilk_spawn sum(numbers, 7);
    narrow.bits = cilk_spawn sum(numbers, 10);
    char cast = (char)cilk_spawn sum(numbers, 40);
    for (int i = 0; i < 3; i++) {
        int own[4] = {i, i + 1, i + 2, i + 3};
        totals[i] = cilk_spawn sum(own, 4);
    }
    cilk_sync;
    printf("%ld %u %d %ld %ld %ld\n", constant, narrow.bits, cast, totals[0], totals[1], totals[2]);
}

static int leaves_early(long *result, int count)
{
    *result = cilk_spawn sum(numbers + draw(), draw());
    if (count < 0)
        return 1;
    for (;;)
        cilk_scope {
            result[1] = cilk_spawn sum(numbers, count);
            if (count++ > 2)
                break;
        }
    return (int)result[1];
}

typedef struct { int items[2]; } Pair;
static Pair pair_from(int first) { return (Pair){{first, first + 7}}; }

static void with_literals(void)
{
    long totals[3];
    for (int i = 0; i < 3; i++)
        totals[i] = cilk_spawn sum((int[]){i, 2 * i}, 2);
    cilk_sync;
    for (int i = 0; i < 3; i++)
        totals[i] += cilk_spawn sum(pair_from(i).items, 2);
    cilk_sync;
    printf("%ld %ld %ld\n", totals[0], totals[1], totals[2]);
}

static void in_registers(register long first)
{
    register long second = cilk_spawn sum(numbers, 5), third = 0;
    first += cilk_spawn sum(numbers, 6);
    cilk_sync;
    cilk_for (int i = 0; i < 3; i++)
        if (i == 1)
            third = second + i;
    printf("%ld %ld %ld\n", first, second, third);
}

static _Atomic int announced;
static void announce(int number) { announced = number; }

static void waits_for_child(void)
{
    cilk_spawn announce(42);
    while (!announced)
        continue;
    printf("%d\n", announced);
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < 100; i++)
        numbers[i] = 4 * i;
    together();
    if (argc > 1)
        return 0;
    at_once();
    with_literals();
    in_registers(2);
    waits_for_child();
    long results[2] = {0, 0};
    for (int count = -1; count < 2; count += 2) {
        int returned = leaves_early(results, count);
        printf("%d %ld %ld\n", returned, results[0], results[1]);
    }
    return 0;
}
