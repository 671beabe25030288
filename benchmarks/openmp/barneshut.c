/* Tasks build and free the large cells. A body in the core costs far more than one in the halo,
   so the forces are scheduled dynamically. */
#define APPLICATION "../applications/barneshut.c"
#include "application.h"

enum { CUT_OFF = 500 };

static void sort_into_octants(body *b, body *scratch, int n, vec centre, int start[9])
{
    int next[8];

    for (int i = 0; i < n; i++)
        start[octant(b[i].pos, centre) + 1]++;
    for (int o = 0; o < 8; o++) {
        next[o] = start[o];
        start[o + 1] += start[o];
    }
    for (int i = 0; i < n; i++)
        scratch[next[octant(b[i].pos, centre)]++] = b[i];
    memcpy(b, scratch, n * sizeof(body));
}

static void weigh_children(cell *c)
{
    vec moment = {0, 0, 0};

    for (int o = 0; o < 8; o++) {
        const cell *child = c->child[o];
        if (!child)
            continue;
        c->mass += child->mass;
        moment.x += child->mass * child->centre_of_mass.x;
        moment.y += child->mass * child->centre_of_mass.y;
        moment.z += child->mass * child->centre_of_mass.z;
    }
    c->centre_of_mass = (vec){moment.x / c->mass, moment.y / c->mass, moment.z / c->mass};
}

static cell *parallel_build(body *b, body *scratch, int n, vec centre, double width)
{
    if (n <= CUT_OFF)
        return build(b, scratch, n, centre, width);
    cell *c = calloc(1, sizeof(cell));
    int start[9] = {0};
    c->width = width;
    c->count = n;
    sort_into_octants(b, scratch, n, centre, start);
#pragma omp taskgroup
    for (int o = 0; o < 8; o++) {
        int first = start[o], count = start[o + 1] - first;
        double q = width / 4;
        vec middle = {centre.x + (o & 1 ? q : -q), centre.y + (o & 2 ? q : -q),
                      centre.z + (o & 4 ? q : -q)};
        if (count == 0)
            continue;
#pragma omp task if (count > CUT_OFF)
        c->child[o] = parallel_build(b + first, scratch + first, count, middle, width / 2);
    }
    weigh_children(c);
    return c;
}

static void parallel_destroy(cell *c)
{
    for (int o = 0; o < 8; o++) {
        cell *child = c->child[o];
        if (child && child->count > CUT_OFF) {
#pragma omp task
            parallel_destroy(child);
        } else if (child) {
            destroy(child);
        }
    }
    free(c);
}

static void parallel_step(body *b, body *scratch, int n)
{
    cell *root;

#pragma omp parallel
    {
#pragma omp single
        root = parallel_build(b, scratch, n, (vec){0, 0, 0}, 64);
#pragma omp for schedule(dynamic, 32)
        for (int i = 0; i < n; i++) {
            vec acceleration = {0, 0, 0};
            force(root, b[i].pos, &acceleration);
            b[i].vel.x += DT * acceleration.x;
            b[i].vel.y += DT * acceleration.y;
            b[i].vel.z += DT * acceleration.z;
        }
#pragma omp single nowait
        parallel_destroy(root);
#pragma omp for schedule(static) nowait
        for (int i = 0; i < n; i++) {
            b[i].pos.x += DT * b[i].vel.x;
            b[i].pos.y += DT * b[i].vel.y;
            b[i].pos.z += DT * b[i].vel.z;
        }
    }
}

int main(int argc, char **argv)
{
    int n = arg(argc, argv, 1, 2000), steps = arg(argc, argv, 2, 2);
    body *b = malloc(n * sizeof(body)), *scratch = malloc(n * sizeof(body));

    for (int r = repeats(); r > 0; r--) {
        for (int i = 0; i < n; i++) {
            double s = 1 / (1.05 - unit(4L * i + 3));
            vec position = {s * (unit(4L * i) - 0.5), s * (unit(4L * i + 1) - 0.5),
                            s * (unit(4L * i + 2) - 0.5)};
            b[i] = (body){position, {0, 0, 0}, 1.0 / n};
        }
        double start = now_ms();
        for (int s = 0; s < steps; s++)
            parallel_step(b, scratch, n);
        report(start);
    }
    printf("barneshut checksum %016llx\n", checksum(b, n * sizeof(body)));
    return 0;
}
