// NVIDIA's assembler (CUDA 13.0, driver 580) drops a negation when it fuses two integer maxima or
// minima into one instruction, so max(max(best, -a), -b) comes out wrong. This rewrites a kernel's
// assembly text to multiply by a minus one that the assembler cannot see.
#pragma once

#include <stdbool.h>

// Whether any negation may lead to a maximum or a minimum.
bool clunk_has_risky_negations(const char *assembly);

// The caller frees the result. Returns NULL on failure.
char *clunk_hide_negations(const char *assembly);
