/* Every loop is static, so that a thread finds its own stretch of each vector in its cache. */
#define APPLICATION "../applications/cg.c"
#include "application.h"
#include "halving.h"

static double parallel_dot(const double *a, const double *b, long n)
{
    return sum_by_halves(dot, 2048, a, b, n);
}

static void parallel_spmv(const csr *A, const double *x, double *y)
{
#pragma omp parallel for schedule(static)
    for (int i = 0; i < A->n; i++) {
        double sum = 0;
        for (long k = A->rows[i]; k < A->rows[i + 1]; k++)
            sum += A->values[k] * x[A->columns[k]];
        y[i] = sum;
    }
}

static double parallel_solve(const csr *A, const double *b, double *x, int max_iterations)
{
    int n = A->n;
    double *r = malloc(n * sizeof(double)), *p = malloc(n * sizeof(double));
    double *q = malloc(n * sizeof(double));

#pragma omp parallel for simd schedule(static)
    for (int i = 0; i < n; i++) {
        x[i] = 0;
        r[i] = p[i] = b[i];
    }
    double rr = parallel_dot(r, r, n);
    for (int iteration = 0; iteration < max_iterations && sqrt(rr) > 1e-12; iteration++) {
        parallel_spmv(A, p, q);
        double alpha = rr / parallel_dot(p, q, n);
#pragma omp parallel for simd schedule(static)
        for (int i = 0; i < n; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        double next = parallel_dot(r, r, n), beta = next / rr;
#pragma omp parallel for simd schedule(static)
        for (int i = 0; i < n; i++)
            p[i] = r[i] + beta * p[i];
        rr = next;
    }
    free(r);
    free(p);
    free(q);
    return sqrt(rr);
}

static csr make_operator(int side)
{
    int n = side * side * side;
    csr A = {n, malloc((n + 1) * sizeof(long)), malloc(27L * n * sizeof(int)),
             malloc(27L * n * sizeof(double))};
    long k = 0;

    for (int i = 0; i < n; i++) {
        A.rows[i] = k;
        for (int d = 0; d < 27; d++) {
            int u = i % side + d % 3 - 1, v = i / side % side + d / 3 % 3 - 1;
            int w = i / side / side + d / 9 - 1;
            if (u < 0 || v < 0 || w < 0 || u >= side || v >= side || w >= side)
                continue;
            A.columns[k] = (w * side + v) * side + u;
            A.values[k++] = d == 13 ? 26 : -1;
        }
    }
    A.rows[n] = k;
    return A;
}

int main(int argc, char **argv)
{
    csr A = make_operator(arg(argc, argv, 1, 16));
    int iterations = arg(argc, argv, 2, 20);
    double *b = malloc(A.n * sizeof(double)), *x = malloc(A.n * sizeof(double)), residual = 0;

    for (int i = 0; i < A.n; i++)
        b[i] = unit(i);
    for (int r = repeats(); r > 0; r--) {
        double start = now_ms();
        residual = parallel_solve(&A, b, x, iterations);
        report(start);
    }
    printf("cg residual %.6e checksum %016llx\n", residual, checksum(x, A.n * sizeof(double)));
    return 0;
}
