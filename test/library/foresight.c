// A job that shares the host's memory cannot start again, so what it could not finish is known
// beforehand, or has an answer.
// RUN: %clunkcc -O2 %s -lm -ldl -o %t 2>&1 | FileCheck %s --check-prefix=BUILD
// RUN: env CLUNK_DEVICE=cpu %t 2>&1 | FileCheck %s
// CHECK: warning: {{.*}} called through a pointer
// CHECK: warning: {{.*}} the program tests its exception flags
// CHECK: 4950, overflow 1, refused 2, 10 iterations
#include <cilk/cilk.h>
#include <dlfcn.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

static long numbers[100];
static float squares[100];
void *blocks[2];

int main(void)
{
    long (*foreign)(long) = (long (*)(long))dlsym(dlopen(NULL, RTLD_NOW), "labs");
    cilk_for (int i = 0; i < 100; i++)
        numbers[i] = foreign(-i);
    long sum = 0;
    for (int i = 0; i < 100; i++)
        sum += numbers[i];

    feclearexcept(FE_ALL_EXCEPT);
    cilk_for (int i = 0; i < 100; i++)
        squares[i] = numbers[i] * 1e37f;
    printf("%ld, overflow %d, ", sum, fetestexcept(FE_OVERFLOW) && squares[99] > 0);

    cilk_for (int i = 0; i < 2; i++)
        blocks[i] = realloc(i ? malloc(8) : NULL, 1ul << 46);
    printf("refused %d, ", !blocks[0] + !blocks[1]);

    int limit = 100, iterations = 0;
    // BUILD: note: the body of this cilk_for changes its limit or stride
    cilk_for (int i = 0; i < limit; i++) {
        limit = 10;
        iterations++;
    }
    printf("%d iterations\n", iterations);
}
