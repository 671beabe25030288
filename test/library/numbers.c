// The exact part of <math.h>, checked arithmetic, and glibc's random sequences.
// RUN: %compare %s
#include <cilk/cilk.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double reals[] = {0.0,   -0.0,   0.5,      -2.5,      3.5,  1e-40,
                               1e-310, 7e11, INFINITY, -INFINITY, NAN, 0.49999999999999994};
static const long integers[] = {0, 1, -1, 127, INT_MAX, INT_MIN, 1L << 32, LONG_MAX, LONG_MIN};
enum { REALS = sizeof reals / sizeof *reals, INTEGERS = sizeof integers / sizeof *integers };

typedef struct {
    int classes[12];
    double parts[6];
    long rounded[3];
} Facts;

static Facts examine(double x)
{
    float single = (float)x, whole_single;
    double whole;
    int exponent, exponent_single;
    Facts facts = {{!!isnan(x), isinf(single), !!isfinite(x), !!signbit(x), !!isnormal(x),
                    !!isnormal(single), fpclassify(x), fpclassify(single), isless(x, 1.0),
                    isunordered(x, 1.0), ilogb(x)}};
    if (isnan(x))
        return facts;
    facts.parts[0] = frexp(x, &exponent) + frexpf(single, &exponent_single);
    facts.parts[1] = modf(x, &whole);
    facts.parts[2] = modff(single, &whole_single);
    facts.parts[3] = whole + whole_single;
    facts.parts[4] = nearbyint(x);
    facts.parts[5] = scalbn(x, 3);
    if (isfinite(x)) {
        facts.classes[11] = exponent * 1000 + exponent_single;
        facts.rounded[0] = lround(x);
        facts.rounded[1] = lrint(x);
        facts.rounded[2] = llroundf(single);
    }
    return facts;
}

#define TRY(operation, Left, Right, Result) \
    do { \
        Result result; \
        hash = hash * 3 + __builtin_##operation##_overflow((Left)a, (Right)b, &result); \
        hash = hash * 1000003 + (unsigned long)result; \
    } while (0)
#define TRY_ALL(...) TRY(add, __VA_ARGS__); TRY(sub, __VA_ARGS__); TRY(mul, __VA_ARGS__)

static unsigned long overflows(long a, long b)
{
    unsigned long hash = 0;
    TRY_ALL(long, long, long);
    TRY_ALL(unsigned long, unsigned long, unsigned long);
    TRY_ALL(unsigned long, long, long);
    TRY_ALL(int, unsigned, signed char);
    TRY(smul, int, int, int);
    TRY(uaddl, unsigned long, unsigned long, unsigned long);
    return hash;
}

int main(void)
{
    static Facts facts[REALS];
    static unsigned long hashes[INTEGERS * INTEGERS];
    cilk_for (int i = 0; i < INTEGERS * INTEGERS; i++) {
        unsigned seed = (unsigned)i;
        rand_r(&seed);
        hashes[i] = overflows(integers[i / INTEGERS], integers[i % INTEGERS]) + rand_r(&seed);
        if (i < REALS)
            facts[i] = examine(reals[i]);
    }
    for (Facts *each = facts; each < facts + REALS; each++) {
        for (int k = 0; k < 12; k++)
            printf("%d ", each->classes[k]);
        for (int k = 0; k < 6; k++)
            printf("%a ", each->parts[k]);
        printf("%ld %ld %ld\n", each->rounded[0], each->rounded[1], each->rounded[2]);
    }
    for (int i = 0; i < INTEGERS * INTEGERS; i++)
        printf("%lx\n", hashes[i]);

    // Tasks draw in any order, but from the host's stream.
    for (int round = 0; round < 3; round++) {
        long draws[500], sum = rand();
        cilk_for (int i = 0; i < (round == 1 ? 1 : 500); i++) {
            if (round == 1)
                srand(4000000000u);
            draws[i] = rand();
        }
        for (int i = 0; i < (round == 1 ? 1 : 500); i++)
            sum += draws[i];
        printf("%ld, then %d\n", sum, rand());
    }
}
