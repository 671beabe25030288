// Function pointers pass to and from tasks without a warning, and the user's own code still gets its.
// RUN: %clunkcc --host-cc=gcc -pedantic-errors -Wall -Wextra -Werror %s -o %t
// RUN: %clunkcc --host-cc=%clang -pedantic-errors -Wall -Wextra -Werror %s -o %t
// RUN: env CLUNK_DEVICE=host %t | FileCheck %s
// RUN: not %clunkcc -pedantic-errors -DSLOPPY -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=SLOPPY
// CHECK: 16 4 8
#include <cilk/cilk.h>
#include <stdio.h>
typedef int Step(int);
static int twice(int n) { return 2 * n; }
static int tree(Step *step, int depth)
{
    int left, right;
    if (depth == 0)
        return step(1);
    left = cilk_spawn tree(step, depth - 1);
    right = tree(step, depth - 1);
    cilk_sync;
    return left + right;
}
static Step *pick(int depth)
{
    Step *step = twice;
    if (depth > 0) {
        step = cilk_spawn pick(depth - 1);
        cilk_spawn pick(0);
    }
    cilk_sync;
    return step;
}
int main(void)
{
    int out[3], i;
    Step *step = twice, *picked = cilk_spawn pick(2);
    int first = cilk_spawn tree(twice, 3);
    out[0] = cilk_spawn tree(step, 1);
    cilk_spawn tree(twice, 0);
    cilk_sync;
    { int z; z = cilk_spawn tree(step, 1); (void)z; }
    cilk_for (i = 1; i < 3; i++)
        out[i] = step(i) + picked(i);
    printf("%d %d %d\n", first, out[0], out[2]);
    return 0;
}

#ifdef SLOPPY
// SLOPPY: :[[@LINE+1]]:{{[0-9]+}}: error:
int empty[0];
#endif
