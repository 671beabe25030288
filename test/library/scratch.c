// Tasks that each hold a large block run fewer at a time when memory is short. If one alone needs
// too much, the job goes to the host.
// RUN: %clunkcc -O2 -Werror=host-only %s -o %t
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_MAX_MEMORY=24M \
// RUN:   CLUNK_TUNE=width=32,quantum=0,budget=1000,pool=16 %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning
// CHECK: 4032
// CHECK: warning: {{.*}} the tasks need more than the {{[0-9]+}} MiB
// CHECK: 2
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

static long chase(const long *cells, size_t at)
{
    return at < 4096 ? cells[0] : chase(cells, at - 4096) / 2 + cells[at];
}

static long work(int low, int high, size_t count)
{
    if (high - low > 1) {
        long left = cilk_spawn work(low, (low + high) / 2, count);
        long right = work((low + high) / 2, high, count);
        cilk_sync;
        return left + right;
    }
    long *cells = calloc(count + 1, sizeof *cells);
    cells[count] = 2 * low;
    long result = chase(cells, count);
    free(cells);
    return result;
}

int main(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("%ld\n", work(0, 64, 500000));
    printf("%ld\n", work(0, 2, 5000000));
}
