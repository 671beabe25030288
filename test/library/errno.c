// A job whose errno is read stays on the host. Other uses of errno keep no job there.
// RUN: %clunkcc -O2 %s -lm -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: env CLUNK_DEVICE=cpu CILK_NWORKERS=1 %t | FileCheck %s --check-prefix=RESULT
// RUN: %clunkcc -DKEEPS_ADDRESS -c %s -o %t.o 2>&1 | grep -c 'this cilk_for runs only' | grep -x 5
// RESULT: domain 1, range 1, Numerical argument out of domain, after 1 1, 10
#include <cilk/cilk.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20 };
static double roots[COUNT];

// CHECK: :[[@LINE+2]]:{{.*}} warning: 'parse' runs only on the host
// CHECK: note: it may set errno, which the program then reads
static long parse(int depth, const char *text)
{
    if (depth == 0)
        return strtol(text, NULL, 10) > 0;
    long left = cilk_spawn parse(depth - 1, text), right = parse(depth - 1, "1");
    cilk_sync;
    return left + right;
}

static int is_out_of_range(void)
{
    return errno == ERANGE;
}

// It is for the host only, but cannot fail.
static int is_wide(void)
{
    volatile long double one = 1;
    return one + 1e-18L > 1;
}

int main(void)
{
#ifdef KEEPS_ADDRESS
    int *error = &errno;
    *error = 0;
#endif
    errno = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this cilk_for runs only on the host
    cilk_for (int i = 0; i < COUNT; i++)
        roots[i] = sqrt(i == COUNT - 9 ? -i : i);
    printf("domain %d, ", errno == EDOM);
    parse(16, "99999999999999999999999");
    printf("range %d, ", is_out_of_range());
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this cilk_for runs only on the host
    cilk_for (int i = 0; i < COUNT; i++)
        roots[i] = sqrt(9 - i);
    printf("%m, ");
    errno = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this cilk_for runs only on the host
    cilk_for (int i = 0; i < COUNT; i++)
        roots[i] = sqrt(8 - i);
    int wide = is_wide();
    printf("after %d %d, ", wide, errno == EDOM);

    cilk_for (int i = 0; i < COUNT; i++)
        roots[i] = sqrt(i);
    if (!tmpfile())
        perror("tmpfile");
    cilk_for (int i = 0; i < COUNT; i++)
        roots[i] = sqrt(10 * i);
    errno = 0;
    long number = strtol("10", NULL, 10);
    printf("%g\n", errno ? 0 : roots[number]);
}
