// What the host compiler may do to floating point. Cilk is compiled without the options that allow
// such liberties, but plain C gets them, and either may ask for some in its text.
#pragma once

#include "driver/commands.h"
#include "frontend/c/rounding.h"

HostArithmetic host_arithmetic(const Options *options, const Input *input,
                               const TokenStream *stream);

// gcc 12's vectoriser fuses products with alternating sums and differences, as in complex
// multiplication, even under -ffp-contract=off (its bug 107647). The second function runs a command
// that compiles such a source, and again without the vectoriser if that has happened.
bool may_fuse_unasked(const Options *options, const Input *input, const TokenStream *stream);
bool run_without_fusing(const Driver *driver, TextList command);

// A link with -ffast-math would start the program with subnormal numbers flushed to zero, which
// would keep every job with floats from a device. Returns false after reporting an error.
bool keep_subnormals(const Driver *driver, TextList *link_command);
