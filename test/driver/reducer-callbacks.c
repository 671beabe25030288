// A reducer's callbacks count as used.
// RUN: %clunkcc -Wall -Wextra -Werror -c %s -o %t.o
// RUN: %clunkcc -Wall -Wextra -Werror --serial %s -o %t && %t | FileCheck %s
// CHECK: 45
#include <cilk/cilk.h>
#include <stdio.h>

static void zero(void *view) { *(int *)view = 0; }
static void add(void *left, void *right) { *(int *)left += *(int *)right; }

int main(void)
{
    int cilk_reducer(zero, add) sum = 0;
    cilk_for (int i = 0; i < 10; i++)
        sum += i;
    printf("%d\n", sum);
}
