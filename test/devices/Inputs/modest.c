// Uses floats and 64-bit reducers, but neither doubles nor 64-bit atomics. Its argument is the
// number of random operands.
#include <cilk/cilk.h>
#include <complex.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (int)(sizeof(array) / sizeof *(array))

// Each also occurs with the other sign.
static const float edges[] = {
    0, 0x1p-149f, 0x2p-149f, 0x3p-149f, 0x5p-149f, 0x1.fffffcp-127f, 0x1p-126f, 0x1.000002p-126f,
    0.1f, 0.5f, 0x1.fffffep-1f, 1, 0x1.000002p0f, 2, 3, 0x1.fffffep1f, 4, 0x1p126f, 0x1.fffffep127f,
    INFINITY, NAN};
enum { EDGES = 2 * COUNT_OF(edges) };

typedef struct {
    float x, y, quotient, root, fraction, product[2];
    int power, logarithm, classes;
} Case;

static float from_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static uint32_t to_bits(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof x);
    return x == x ? bits : 1;
}

static float edge(int index) { return index % 2 ? -edges[index / 2] : edges[index / 2]; }

// Short fractions make exact results and ties, and small exponents subnormal ones.
static float draw(void)
{
    uint32_t bits = (uint32_t)mrand48();
    bits &= lrand48() % 4 ? ~0u : ~0u << lrand48() % 24;
    return from_bits(lrand48() % 4 ? bits : bits & 0x80ffffff);
}

static void work_out(Case *c)
{
    float x = c->x, y = c->y;
    c->quotient = x / y;
    c->root = sqrtf(x);
    c->fraction = frexpf(x, &c->power);
    c->logarithm = ilogbf(x);
    float complex product = CMPLXF(x, y) * CMPLXF(y, x);
    c->product[0] = crealf(product), c->product[1] = cimagf(product);
    c->classes = !isnan(x) | !isinf(x) << 1 | !isfinite(x) << 2 | !isnormal(x) << 3 |
                 (x == x && signbit(x)) << 4 | isgreater(x, y) << 5 | isgreaterequal(x, y) << 6 |
                 isless(x, y) << 7 | islessequal(x, y) << 8 | islessgreater(x, y) << 9 |
                 isunordered(x, y) << 10 | fpclassify(x) << 11;
}

#define REDUCER(Type, name, identity, combination) \
    static void name##_identity(void *view) { *(Type *)view = identity; } \
    static void name##_reduce(void *left, void *right) \
    { \
        Type a = *(Type *)left, b = *(Type *)right; \
        *(Type *)left = combination; \
    } \
    static Type cilk_reducer(name##_identity, name##_reduce) name = identity

REDUCER(uint64_t, sum, 0, a + b);
REDUCER(uint64_t, parity, 0, a ^ b);
REDUCER(long, least, LONG_MAX, a < b ? a : b);
REDUCER(uint64_t, most, 0, a > b ? a : b);

static void visit(Case *cases, int first, int count)
{
    if (count > 1) {
        cilk_spawn visit(cases, first, count / 2);
        visit(cases, first + count / 2, count - count / 2);
        return;
    }
    work_out(&cases[first]);
    uint64_t term = first * 0x9e3779b97f4a7c15;
    sum += term;
    parity ^= term;
    if ((long)term < least)
        least = (long)term;
    if (term > most)
        most = term;
    if (first < EDGES - 1)
        printf("edge %d: %a %g\n", abs(first), cases[first].x, 0.1);
}

int main(int argc, char **argv)
{
    int count = EDGES * EDGES + (argc > 1 ? atoi(argv[1]) : 100000);
    Case *cases = calloc(count, sizeof *cases);
    for (int i = 0; i < count; i++) {
        cases[i].x = i < EDGES * EDGES ? edge(i % EDGES) : draw();
        cases[i].y = i < EDGES * EDGES ? edge(i / EDGES) : draw();
    }
    visit(cases, 0, count);
    printf("totals %lx %lx %ld %lx\n", sum, parity, least, most);
    uint64_t hash = 0;
    for (const Case *c = cases; c < cases + count; c++) {
        const uint32_t results[] = {to_bits(c->quotient), to_bits(c->root), to_bits(c->fraction),
                                    to_bits(c->product[0]), to_bits(c->product[1]),
                                    c->power, c->logarithm, c->classes};
        for (int i = 0; i < COUNT_OF(results); i++)
            hash = hash * 1000003 + results[i];
    }
    printf("results %lx\n", hash);
    free(cases);
}
