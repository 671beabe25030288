// A spawned block sees what a sibling has written to their parent's variable before it said so.
// RUN: %steals %compare %s
#include <cilk/cilk.h>
#include <stdatomic.h>
#include <stdio.h>

static int hand_over(int depth)
{
    if (depth > 0)
        return hand_over(depth - 1);
    int value = 0, seen = -1;
    atomic_int is_ready = 0;
    cilk_spawn {
        for (int i = 0; i < 100000; i++)
            value += i & 1;
        atomic_store(&is_ready, 1);
    }
    cilk_spawn {
        while (!atomic_load(&is_ready))
            continue;
        seen = value;
    }
    cilk_sync;
    return seen;
}

static int fib(int n)
{
    if (n < 2)
        return n;
    int left = cilk_spawn fib(n - 1), right = fib(n - 2);
    cilk_sync;
    return left + right;
}

// The parent likewise sees a volatile variable of its own change.
static int await_child(int depth)
{
    if (depth > 0)
        return await_child(depth - 1);
    volatile int answer = 0;
    cilk_spawn { answer = fib(18); }
    while (!answer)
        continue;
    return answer;
}

int main(void)
{
    printf("%d %d\n", hand_over(1), await_child(1));
    return 0;
}
