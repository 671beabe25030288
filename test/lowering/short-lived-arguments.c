// A child that is handed a loop's own variable or a temporary finishes before the next turn. Other
// spawns stay parallel. Large values travel by loops, so their kernel builds in seconds.
// RUN: %steals %compare %s
// RUN: %clunkcc -fsyntax-only --dump-ir=call-last-spawns %s | FileCheck %s
// RUN: %clunkcc --emit=%t %s && FileCheck %s --check-prefix=KERNEL < %t/short-lived-arguments.cl
#include <cilk/cilk.h>
#include <stdio.h>

typedef struct { unsigned items[2]; } Pair;
typedef struct { unsigned char bytes[2401]; } Large;

static Pair pair_from(unsigned first) { return (Pair){{first, first * 7}}; }

// CHECK-LABEL: function dying(
// CHECK-NOT: spawn dying
static unsigned dying(const unsigned *pair, int depth)
{
    unsigned parts[2][2];
    if (depth == 0)
        return pair[0] * 3 + pair[1];
    for (int i = 0; i < 2; i++) {
        unsigned own[2] = {pair[1] + i, pair[0]};
        parts[i][0] = cilk_spawn dying(own, depth - 1);
        parts[i][1] = cilk_spawn dying(pair_from(pair[0] + i).items, depth - 1);
    }
    cilk_sync;
    return parts[0][0] + 3 * parts[0][1] + 5 * parts[1][0] + 7 * parts[1][1] + pair[1];
}

// CHECK-LABEL: function lasting(
// CHECK-COUNT-3: spawn lasting
static void lasting(unsigned *out, int depth)
{
    unsigned outer[2];
    *out = depth;
    if (depth == 0)
        return;
    for (int i = 0; i < 2; i++)
        cilk_spawn lasting(&outer[i], depth - 1);
    cilk_scope {
        unsigned inner[2];
        for (int i = 0; i < 2; i++)
            cilk_spawn lasting(&inner[i], 0);
    }
    for (int turn = 0; turn < 2; turn++) {
        unsigned inner[2];
        for (int i = 0; i < 2; i++)
            cilk_spawn lasting(inner + i, depth / 2);
        cilk_sync;
        *out += inner[0] * inner[1] + outer[turn];
    }
}

// KERNEL: PUT_WORDS(FRAME
static Large by_value(Large large, int depth)
{
    large.bytes[2400] += large.bytes[depth]++;
    if (depth == 0)
        return large;
    Large left = cilk_spawn by_value(large, depth - 1);
    Large right = by_value(large, depth / 2);
    cilk_sync;
    left.bytes[2400] += 3 * right.bytes[2400] + right.bytes[0];
    return left;
}

int main(void)
{
    unsigned start[2] = {1, 2}, total;
    lasting(&total, 5);
    Large large = by_value((Large){{1, 2, 3}}, 8);
    printf("%u %u %d %d\n", dying(start, 6), total, large.bytes[0], large.bytes[2400]);
    return 0;
}
