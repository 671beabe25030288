// How a loop kernel is cut into launches has no bearing on its floats. A nest that is too narrow goes
// to the scheduler, between jobs that keep their data on the device.
// RUN: %clunkcc -O2 %s -o %t
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_TUNE=loop_time=0 CLUNK_TRACE=%t.json %t > %t.sliced
// RUN: env -u CLUNK_TUNE CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t | diff %t.sliced -
// RUN: FileCheck %s < %t.sliced
// RUN: FileCheck %s --check-prefix=TRACE < %t.json
// CHECK: 1 [[SUM:0x.*]] near
// CHECK: 2 [[SUM]] near
// CHECK: cells 3 600000
// TRACE-COUNT-8: "loop"
// TRACE: "round"
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 200000 };

static void zero(void *view) { *(float *)view = 0; }
static void add(void *left, void *right) { *(float *)left += *(float *)right; }

static float harmonic(int count)
{
    float cilk_reducer(zero, add) sum = 0;
    cilk_for (int i = 1; i <= count; i++)
        sum += 1.0f / (float)i;
    return sum;
}

int main(void)
{
    // The second follows a loop of another length, and so is not launched as guessed.
    for (int turn = 1; turn <= 2; turn++) {
        float sum = harmonic(COUNT);
        printf("%d %a %s\n", turn, sum, sum > 12.78f && sum < 12.79f ? "near" : "far");
        harmonic(COUNT + 999);
    }

    int *cells = calloc(COUNT, sizeof *cells), marks[100] = {0};
    for (int turn = 0; turn < 3; turn++) {
        int rows = turn == 1 ? 1 : 100, width = COUNT / rows;
        cilk_for (int y = 0; y < rows; y++) {
            marks[y]++;
            cilk_for (int x = 0; x < width; x++)
                cells[y * width + x]++;
        }
    }
    int total = 0;
    for (int i = 0; i < COUNT; i++)
        total += cells[i];
    printf("cells %d %d\n", marks[0], total);
}
