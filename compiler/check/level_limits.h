// What --schedule=levels cannot express, beyond the three restrictions.
#pragma once

#include "ir/ir.h"

// Reports each such thing at its line. Needs the restrictions to be kept.
void check_level_limits(const Program *program, Diagnostics *diagnostics);
