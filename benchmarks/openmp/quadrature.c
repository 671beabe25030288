#include "../common/peak.h"
#include "tasks.h"

struct point {
    double x, y;
};

static double tolerance;

static double integrate(struct point a, struct point b, int levels)
{
    struct point middle = {(a.x + b.x) / 2, f((a.x + b.x) / 2)};
    double halves = (a.y + 2 * middle.y + b.y) * (b.x - a.x) / 4, left, right;

    if (fabs((a.y + b.y) * (b.x - a.x) / 2 - halves) < tolerance)
        return halves;
    if (levels == 0)
        return integrate(a, middle, 0) + integrate(middle, b, 0);
#pragma omp task shared(left)
    left = integrate(a, middle, levels - 1);
    right = integrate(middle, b, levels - 1);
#pragma omp taskwait
    return left + right;
}

static unsigned long run(int digits)
{
    double area;

    tolerance = pow(10, -digits);
    WITH_THREADS area = integrate((struct point){0, f(0)}, (struct point){1, f(1)}, cut_off());
    return bits_of(area);
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
