// Jobs with atomics or scratch blocks cannot be run again, yet their results stay on the device. A
// later job that fails half way, also in an image that has grown, does not lose them.
// RUN: %clunkcc -O2 %s -o %t && %clunkcc -O2 --serial %s -o %t.serial
// DEFINE: %{copied} = env -u CLUNK_TUNE CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_STATS=%t.json
// RUN: %t.serial > %t.expected && %{copied} %t | diff %t.expected -
// RUN: FileCheck %s --check-prefixes=ONCE,DEVICE < %t.json
// RUN: %t.serial 1 > %t.expected && %{copied} %t 1 | diff %t.expected -
// RUN: FileCheck %s --check-prefix=DEVICE < %t.json
// ONCE: "bytes_to_device": 1{{([0-9]{6})}}, "bytes_to_host": 1{{([0-9]{6})}},
// DEVICE: "host_jobs": 0,
#include <cilk/cilk.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 250000, STEPS = 12 };

static unsigned seen;

static void count(unsigned *cells, int step)
{
    cilk_for (int i = 0; i < COUNT; i += 50) {
        unsigned *scratch = malloc(2 * sizeof *scratch);
        scratch[i & 1] = i + step;
        __sync_fetch_and_add(&cells[i * 7 % COUNT], scratch[i & 1]);
        free(scratch);
    }
}

// No scan finds what a disguised address leads to, so the job stops there.
static void stir(unsigned *cells, const unsigned *other, uintptr_t disguised)
{
    cilk_for (int i = 0; i < COUNT; i++) {
        cells[i] = cells[i] * 5 + other[i % 64];
        if (disguised && i == COUNT - 1)
            cells[i] += *(unsigned *)~disguised;
    }
}

int main(int argc, char **argv)
{
    unsigned *cells = calloc(COUNT, sizeof *cells), *first = calloc(2000, sizeof *first);
    unsigned *later = calloc(COUNT, sizeof *later);
    (void)argv;
    later[5] = 77;
    for (int t = 0; t < STEPS; t++) {
        int fails = argc > 1 && t % 4 == 3;
        unsigned *hidden = fails ? calloc(COUNT, sizeof *hidden) : NULL;
        count(cells, t);
        seen = seen * 31 + cells[350 * t];
        cells[350 * t + 350] ^= seen;
        if (t != 3)
            stir(cells, fails && t > 8 ? later : first, 0);
        cells[t] += seen;
        stir(cells, first, fails ? ~(uintptr_t)hidden : 0);
    }
    for (int i = 0; i < COUNT; i++)
        seen = seen * 31 + cells[i];
    printf("%u\n", seen);
}
