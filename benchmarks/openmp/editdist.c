/* The same quadrants, as tasks. Their span limits the speed-up, so the cut-off is low. A wavefront
   of tiles has a shorter span in either language, but is another algorithm. */
#define APPLICATION "../applications/editdist.c"
#include "application.h"

enum { CUT_OFF = 2 * BASE };

typedef struct {
    int i0, i1, j0, j1;
} Area;

/* An area that has been split. A thread that waits in libgomp runs only its own children, so nobody
   waits: the thread that finishes a quadrant goes on with whatever that has made ready. */
typedef struct Split {
    struct Split *parent;
    Area area;
    int finished;
} Split;

static Area quadrant(Area area, int is_lower, int is_right)
{
    int im = (area.i0 + area.i1) / 2, jm = (area.j0 + area.j1) / 2;
    return (Area){is_lower ? im : area.i0, is_lower ? area.i1 : im, is_right ? jm : area.j0,
                  is_right ? area.j1 : jm};
}

/* Counts a quadrant, and climbs past the areas that this completes. Returns how many quadrants of
   `*split` are then finished, or 0 if the whole table is. */
static int finish_quadrant(Split **split)
{
    while (*split) {
        Split *current = *split;
        int finished;
#pragma omp atomic capture acq_rel
        finished = ++current->finished;
        if (finished < 4)
            return finished;
        *split = current->parent;
        free(current);
    }
    return 0;
}

static void parallel_solve(const char *a, const char *b, int *d, Split *split, Area area)
{
    for (;;) {
        while (area.i1 - area.i0 > CUT_OFF && area.j1 - area.j0 > CUT_OFF) {
            Split *child = malloc(sizeof(Split));
            *child = (Split){split, area, 0};
            split = child;
            area = quadrant(area, 0, 0);
        }
        solve(a, b, d, area.i0, area.i1, area.j0, area.j1);
        int finished = finish_quadrant(&split);
        if (finished == 1) {
#pragma omp task
            parallel_solve(a, b, d, split, quadrant(split->area, 0, 1));
            area = quadrant(split->area, 1, 0);
        } else if (finished == 3) {
            area = quadrant(split->area, 1, 1);
        } else {
            return;
        }
    }
}

static int parallel_edit_distance(const char *a, int n, const char *b, int m)
{
    int *diagonals = malloc((n + m + 1) * sizeof(int)), *d = diagonals + n;

#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (int k = -n; k <= m; k++)
            d[k] = abs(k);
#pragma omp single
        parallel_solve(a, b, d, NULL, (Area){0, n, 0, m});
    }
    int result = d[m - n];
    free(diagonals);
    return result;
}

int main(int argc, char **argv)
{
    int n = arg(argc, argv, 1, 1000), distance = 0;
    char *a = malloc(n), *b = malloc(n);

    for (int i = 0; i < n; i++) {
        a[i] = "ACGT"[hash64(2L * i) & 3];
        b[i] = "ACGT"[hash64(2L * i + 1) & 3];
    }
    for (int r = repeats(); r > 0; r--) {
        double start = now_ms();
        distance = parallel_edit_distance(a, n, b, n);
        report(start);
    }
    printf("editdist %d\n", distance);
    return 0;
}
