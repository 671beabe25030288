// A wrong value is printed with its line, and fails the program.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(value, expected) expect_at(__LINE__, (long)(value), (long)(expected))

static int failures;

static void expect_at(int line, long value, long expected)
{
    if (value == expected)
        return;
    fprintf(stderr, "line %d: %ld, expected %ld\n", line, value, expected);
    failures++;
}

static __attribute__((__unused__)) long sum_of(const int *values, int count)
{
    long sum = 0;
    while (count--)
        sum += values[count];
    return sum;
}
