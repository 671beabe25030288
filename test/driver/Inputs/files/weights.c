#include "shared.h"

#include <stdarg.h>

long weights[4] = {1, 2, 3, 4};
long visits[64];

static long bias = 100; // Never written, so cc leaves no such variable in the object.
static char marks[64];

static long helper(long value)
{
    marks[value] = 1;
    return value + bias;
}

static long negate(long value) { return -value; }

long weigh(int index)
{
    static const long factors[] = {10, 20, 30, 40};
    return weights[index] * factors[index] * SCALE;
}

long add_all(int count, ...)
{
    va_list terms;
    va_start(terms, count);
    long sum = 0;
    while (count--)
        sum += va_arg(terms, int);
    va_end(terms);
    return sum;
}

Step *choose_step(int index)
{
    static Step *steps[] = {negate, helper};
    return steps[index];
}

long host_count(void)
{
    long count = 0;
    for (int i = 0; i < 64; i++)
        count += marks[i];
    return count;
}

// The device has a rand of its own, which it must not use.
int rand(void) { return 1000; }
