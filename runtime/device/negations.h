// NVIDIA's assembler (CUDA 13.0, driver 580) has two faults with negations. It drops one when it
// fuses two integer maxima or minima, so max(max(best, -a), -b) comes out wrong. And a 16-bit one
// does not wrap: (signed char)-x has given 128. This rewrites a kernel's assembly text to multiply
// by a minus one that the assembler cannot see.
#pragma once

#include <stdbool.h>

// Whether any negation has 16 bits, or may lead to a maximum or a minimum.
bool clunk_has_risky_negations(const char *assembly);

// The caller frees the result. Returns NULL on failure.
char *clunk_hide_negations(const char *assembly);
