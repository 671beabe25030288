// A device keeps subnormal numbers, so a job stays on the host while its thread does not.
// RUN: %clunkcc -O2 %s -o %t && %run --allow-host-jobs %t | FileCheck %s
// CHECK: 1 0 0
#include <cilk/cilk.h>
#include <pmmintrin.h>
#include <stdio.h>

static volatile float tiny = 0x1p-126f, subnormal = 0x1p-140f;
static float results[3];

int main(void)
{
    float small = tiny, smaller = subnormal;
    cilk_for (int i = 0; i < 1; i++)
        results[0] = small / 4;
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    cilk_for (int i = 0; i < 1; i++)
        results[1] = small / 4;
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
    cilk_for (int i = 0; i < 1; i++)
        results[2] = smaller * 0x1p100f;
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_OFF);
    printf("%d %d %d\n", results[0] != 0, results[1] != 0, results[2] != 0);
}
