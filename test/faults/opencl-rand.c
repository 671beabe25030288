// A driver that uses rand, as NVIDIA's compiler does, leaves the program's numbers alone.
// RUN: %cc -DDRIVER -shared -fPIC %s -o %t.so -ldl
// RUN: %clunkcc %s -o %t
// RUN: %unoptimised env LD_PRELOAD=%t.so CLUNK_DEVICE=cpu %t | FileCheck %s
// CHECK: 1804289383
// CHECK-NEXT: building
// CHECK-NEXT: 846930886 1681692777 9
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>

#ifdef DRIVER
#include <dlfcn.h>

typedef int Build(void *, unsigned, void *, const char *, void *, void *);

int clBuildProgram(void *program, unsigned count, void *devices, const char *options, void *notify,
                   void *data)
{
    static int has_spoken;
    srand(99);
    if (rand() >= 0 && !has_spoken++)
        puts("building");
    return ((Build *)dlsym(RTLD_NEXT, "clBuildProgram"))(program, count, devices, options, notify, data);
}
#else
#include <cilk/cilk.h>

int main(void)
{
    int squares[4];
    printf("%d\n", rand());
    cilk_for (int i = 0; i < 4; i++)
        squares[i] = i * i;
    int second = rand();
    printf("%d %ld %d\n", second, random(), squares[3]);
}
#endif
