// On a named device, floats round alike whether or not a launch overruns.
// RUN: %clunkcc -O2 -Werror=host-only %s -o %t
// DEFINE: %{device} = env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_TRACE=%t.json
// RUN: %{device} CLUNK_TUNE=width=2,overtime=2000000000 %t > %t.calm && not grep preemptible %t.json
// RUN: %{device} CLUNK_TUNE=width=2,overtime=20000 %t | diff - %t.calm && grep -q preemptible %t.json
//
// Without a watchdog the loop keeps its kernel.
// RUN: %{device} CLUNK_TUNE=width=2 %t && not grep '"round"' %t.json
#include <cilk/cilk.h>
#include <stdio.h>

static void zero(void *view) { *(float *)view = 0; }
static void add(void *left, void *right) { *(float *)left += *(float *)right; }

long steps = 200000;

int main(void)
{
    float cilk_reducer(zero, add) sum = 0;
    cilk_for (int i = 0; i < 5000; i++) {
        unsigned x = i;
        for (long k = 0; k < (i == 77 ? steps : 3); k++)
            x = x * 1664525 + 1013904223;
        sum += (float)(int)x;
    }
    printf("%a\n", sum);
}
