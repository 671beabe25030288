// -fcilktool=cilkscale and <cilk/cilkscale.h>, on a clock that the test controls.
// RUN: %clunkcc -fcilktool=cilkscale -O1 -Wall -Wextra -Werror %s %S/Inputs/clock.c -o %t
// RUN: %t 2>&1 | FileCheck %s --match-full-lines
// RUN: env CILKSCALE_OUT=%t.csv CLUNK_REPORT=1 %t 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: FileCheck %s --match-full-lines < %t.csv
// RUN: not env CILKSCALE_OUT=%t.missing/out %t 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: %clunkcc --serial -Wall -Wextra -Werror %s %S/Inputs/clock.c -o %t.plain
// RUN: %t.plain | count 0
// MISSING: clunk: error: cannot write CILKSCALE_OUT
#include <cilk/cilk.h>
#include <cilk/cilkscale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

int take(int seconds);

// CHECK: tag,work (seconds),span (seconds),parallelism,burdened_span (seconds),burdened_parallelism
// CHECK-NEXT: tree,15,4,3.75,4.00002,3.74998
static void tree(int depth)
{
    if (depth) {
        cilk_spawn tree(depth - 1);
        tree(depth - 1);
        cilk_sync;
    }
    take(1);
}

// A scope waits only for its own children, and the function for the rest.
// CHECK-NEXT: scopes,20,10,2,{{.*}}
static void scopes(void)
{
    cilk_spawn take(10);
    cilk_scope {
        cilk_spawn { take(3); }
        take(2);
    }
    take(5);
}

// CHECK-NEXT: "loops, nested",120,6,20,{{.*}}
static void loops(void)
{
    cilk_for (int i = 0; i < 5; i++) {
        cilk_for (int k = 0; k < 11; k++)
            take(i);
        take(2);
    }
}

// One long iteration among many quick ones is not averaged away.
// CHECK-NEXT: outlier,7,7,1,{{.*}}
static void outlier(void)
{
    cilk_for (int i = 0; i < 1000; i++)
        take(i == 700 ? 7 : 0);
}

static jmp_buf back;

static void jump(void)
{
    cilk_spawn take(4);
    take(1);
    longjmp(back, 1);
}

// CHECK-NEXT: jumps,7,4,1.75,{{.*}}
static void jumps(void)
{
    cilk_spawn take(2);
    if (!setjmp(back))
        jump();
    cilk_sync;
}

// CHECK-NEXT: thread 1,20,10,2,{{.*}}
static void *other_thread(void *unused)
{
    scopes();
    return unused;
}

#define MEASURE(call, tag) \
    do { \
        wsp_t start = wsp_getworkspan(); \
        call; \
        wsp_dump(wsp_add(wsp_zero(), wsp_sub(wsp_getworkspan(), start)), tag); \
    } while (0)

int main(void)
{
    MEASURE(tree(3), "tree");
    MEASURE(scopes(), "scopes");
    MEASURE(loops(), "loops, nested");
    MEASURE(outlier(), "outlier");
    MEASURE(jumps(), "jumps");
    pthread_t thread;
    pthread_create(&thread, NULL, other_thread, NULL);
    pthread_join(thread, NULL);
    // CHECK-NEXT: ,250,100,2.5,{{.*}}
    // CHECK-NOT: {{.+}}
    // TABLE: share span (s) work (s) code
    // TABLE: share span (s) work (s) code
    // TABLE-NEXT: 60.0% 60.000000 60.000000 {{.*}}span.c:[[@LINE+5]] (sync in main) to {{.*}}span.c:[[@LINE-14]] (end of main)
    // TABLE-NEXT: 10.0% 10.000000 10.000000 {{.*}}span.c:34 (a child in scopes)
    // TABLE-NEXT: 9.0% 9.000000 21.000000 {{.*}}span.c:[[@LINE+2]] (a child in main)
    for (int i = 5; i < 10; i += 2)
        cilk_spawn take(i);
    cilk_sync;
    take(60);
    exit(0);
}
