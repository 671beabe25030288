// The host may index other arrays between jobs, in loops and helpers too, and the data stays.
// What is freed there never comes back.
// RUN: %clunkcc -O1 %s -o %t
// RUN: env -u CLUNK_TUNE CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_STATS=%t.json %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=STATS --input-file %t.json
// CHECK: 10 2640
// STATS: "bytes_to_device": 1{{[0-9][0-9][0-9][0-9][0-9][0-9]}}, "bytes_to_host": {{[0-9][0-9][0-9][0-9]}},
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1 << 18, PARTS = 16, STEPS = 10 };

static int sum(const int *terms, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += terms[i];
    return total;
}

int main(void)
{
    int *cells = calloc(CELLS, sizeof *cells), *parts = calloc(PARTS, sizeof *parts);
    int *log = calloc(2 * STEPS, sizeof *log), *history = log + STEPS, total = 0, count = PARTS;
    for (int step = 0; step < STEPS; step++) {
        cilk_for (int part = 0; part < PARTS; part++)
            parts[part] = ++cells[part * (CELLS / PARTS)];
        for (int part = 0; part < count; part++)
            total += parts[part];
        history[step] = sum(parts, count);
        total += history[step] + sum(parts + 1, PARTS - 1) + parts[0];
    }
    printf("%d %d\n", cells[0], total);
    free(cells);
    free(parts);
    free(log);
}
