// PoCL then has 1 GiB, and allows 256 MiB in one allocation. Data of more than that stays on the
// device, and data of more than the whole costs only its own job the device.
// RUN: %clunkcc -O1 %s -o %t
// RUN: env POCL_MEMORY_LIMIT=1 CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_STATS=%t.json %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=STATS --input-file %t.json
// UNSUPPORTED: sanitized, !pocl
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEP = 1 << 20 };

static void mark(char *bytes, long steps)
{
    cilk_for (long i = 0; i < steps; i++)
        bytes[i * STEP] += (char)(1 + i % 3);
}

static long sum(const char *bytes, long steps)
{
    if (steps == 1)
        return *bytes;
    long left = cilk_spawn sum(bytes, steps / 2);
    long right = sum(bytes + steps / 2 * STEP, steps - steps / 2);
    cilk_sync;
    return left + right;
}

static void run(long steps)
{
    char *bytes = calloc(steps, STEP);
    mark(bytes, steps);
    mark(bytes, steps);
    long total = sum(bytes, steps);
    printf("%ld %d\n", total, bytes[(steps - 1) * STEP]);
    fflush(stdout);
    free(bytes);
}

int main(void)
{
    // CHECK: 1200 6
    run(300);
    // CHECK: warning: {{.*}} MiB of data are more than the device has; running this job on the host
    // CHECK: 4800 6
    run(1200);
    // CHECK: 12 6
    run(3);
}

// STATS: "jobs": 9,
// STATS: "host_jobs": 3,
