// The second half of NAME.cl, with the loop kernels. The runtime builds either half alone.
#pragma once

#include "ir/ir.h"
#include "support/writer.h"

void write_loop_kernels(const Program *program, Writer *out);
