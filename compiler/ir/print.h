// The IR as text, for --dump-ir and for tests.
#pragma once

#include "ir/ir.h"

void print_function(FILE *out, const Function *function);
