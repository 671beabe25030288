// Makes a function's floating point round on a device as it does on the host, or keeps it there.
#pragma once

#include "ir/ir.h"
#include "source/tokens.h"

// What the host compiler does with one file.
typedef struct {
    const char *loosened_by; // The option or pragma that lets it regroup floats, or NULL.
    bool fuses;              // It may add a product without rounding that.
    bool folds_calls;        // It propagates constants into calls of libm, and the file has Cilk.
    bool folds_powers;       // pow(x, 2) is x * x, and pow(x, -1) is 1 / x.
    bool negates_zero;       // It may get -0 for `0.0 - (double)i`, as gcc does from version 12.
} HostArithmetic;

void match_host_rounding(Arena *arena, HostArithmetic host, Function *function);
