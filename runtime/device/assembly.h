// NVIDIA's binaries are assembly text. These find the places in it where its tools are known to
// compute a wrong answer.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Whether a 64-bit sum may have been cut to 32 bits; see Note [Products] in kernel/prelude.cl.
bool clunk_has_risky_sums(const char *assembly, size_t size);

// The assembler (CUDA 13.0, driver 580) has two faults with negations. It drops one when it fuses
// two integer maxima or minima, so max(max(best, -a), -b) comes out wrong. And a 16-bit one does
// not wrap: (signed char)-x has given 128.
bool clunk_has_risky_negations(const char *assembly);

// Turns those into multiplications by a minus one that the assembler cannot see. The caller frees
// the result. Returns NULL on failure.
char *clunk_hide_negations(const char *assembly);
