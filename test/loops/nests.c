// Loop kernels and nests of each shape. work-groups.test runs them as a GPU does.
// RUN: env CLUNK_TUNE=loop_time=0 %compare %s
#include <cilk/cilk.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef SIDE
#define SIDE 300
#endif

static int side = SIDE;
static double grid[SIDE][SIDE], **rows;
static int lengths[SIDE], cube[5][5][SIDE];
static atomic_int bins[7], found;

static void show(const char *name)
{
    double sum = 0;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            sum += (grid[i][j] + 3 * rows[i][j]) * (i * 7 % 13 + j % 5 + 1);
    printf("%s %a\n", name, sum);
}

static void smooth_row(int n, double to[n][n], int i)
{
    const double *above = rows[i - 1], *below = rows[i + 1];
    cilk_for (int j = n - 2; j > 0; j--)
        to[i][j] = (above[j] + below[j] + rows[i][j - 1] + rows[i][j + 1]) / 4;
}

// The pointer is null in one call, and so fails the check that lets the others go unchecked.
static void scale(double *values, int count, int stride, const double *factors)
{
    cilk_for (double *value = values; value < values + count; value += stride)
        *value *= factors ? factors[(value - values) % SIDE] : 0.5;
}

static __attribute__((noinline)) double sum_of(const double *values, int count)
{
    double sum = 0;
    for (const double *end = values + count; values < end; values++)
        sum += *values;
    return sum;
}

int main(void)
{
    rows = malloc(SIDE * sizeof *rows);
    for (int i = 0; i < SIDE; i++) {
        rows[i] = malloc(SIDE * sizeof **rows);
        lengths[i] = i * 31 % SIDE;
        for (int j = 0; j < SIDE; j++)
            rows[i][j] = (i == j) * 900 + (i * 17 + j * j) % 23 + 1;
    }

    cilk_for (int i = 1; i < side - 1; i++)
        smooth_row(side, grid, i);
    show("stencil");

    // The second inner loop overwrites what the outer body has read for it.
    for (int k = 0; k < side; k += SIDE / 3)
        cilk_for (int i = k + 1; i < side; i++) {
            double factor = rows[i][k] / rows[k][k];
            rows[i][k] = factor;
            cilk_for (int j = k + 1; j < side; j++)
                rows[i][j] -= factor * rows[k][j];
            double first = grid[i][1] + 1;
            cilk_for (int j = 0; j < side; j++)
                grid[i][j] = (grid[i][j] + k) / first;
            grid[i][0] = grid[i][side - 1];
        }
    show("elimination");

    cilk_for (int i = 0; i < side; i++)
        cilk_for (int j = 0; j < lengths[i]; j += 2) {
            double near[4] = {i, j, rows[i][j], grid[i][j]};
            grid[i][j] = sum_of(near + j % 3, 2);
        }
    show("ragged");

    // The first serial loop changes its own row pointer, and the second never runs.
    double ***nowhere = NULL;
    cilk_for (int i = 0; i < side; i++) {
        double *pair[] = {grid[i], rows[i]}, **current = pair + i % 2;
        for (int j = 0; j < side; j++) {
            (*current)[j] += rows[i][0];
            pair[i % 2] = pair[j % 2];
        }
        for (int j = side; j < SIDE; j++)
            grid[i][j] = nowhere[0][i][j];
    }
    show("serial");

    scale(grid[0], SIDE * SIDE, 3, rows[5]);
    scale(grid[0], SIDE * SIDE, 7, NULL);
    scale(grid[0], 0, 1, NULL);
    scale(grid[3], 5, 1, rows[6]);
    show("scaled");

    int last, *chosen = malloc(sizeof cube);
    cilk_for (last = 0; last < 5; last++)
        cilk_for (char j = 0; j <= last; j++)
            cilk_for (unsigned long k = SIDE - 1; k != 0; k--) {
                int value = cube[last][(int)j][k] = last * 1000 + j * 50 + (int)k;
                bins[value % 7]++;
                if (value % 5 == 0)
                    chosen[atomic_fetch_add_explicit(&found, 1, memory_order_relaxed)] = value;
            }
    long total = 0;
    for (int i = 0; i < found; i++)
        total += chosen[i];
    free(chosen);
    printf("cube %d %d %d %d %ld\n", last, cube[4][4][1], bins[0], bins[6], total);

    // An only iteration may read what it goes on to change.
    int one = side / SIDE;
    cilk_for (int i = 0; i < 3; i++)
        cilk_for (int j = 0; j < one; j++) {
            int first = cube[i][0][0];
            cilk_for (int k = 0; k < SIDE; k++)
                cube[i][j][k] += first + 1;
        }
    printf("single %d %d\n", cube[2][0][0], cube[2][0][SIDE - 1]);

    // The inner iterations share a counter, which the outer body never reads.
    cilk_for (int i = 0; i < 3; i++) {
        atomic_int next = 0;
        cilk_for (int j = 0; j < SIDE; j++)
            if (j % 3 == i)
                grid[i][atomic_fetch_add_explicit(&next, 1, memory_order_relaxed)] = -1;
    }
    show("packed");

    // Only one iteration reads the variable, after it has written it through a pointer.
    int *alias = &side;
    cilk_for (int i = 0; i < SIDE; i++)
        if (i == 10) {
            *alias = 12;
            lengths[i] = side;
        }
    printf("alias %d\n", lengths[10]);
}
