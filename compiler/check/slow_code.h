// Warnings about device code that is legal but will be slow. Needs placement.
#pragma once

#include "ir/ir.h"

// -Winexact-math, -Wlarge-frame and -Wserial-spawns.
void warn_of_slow_code(const Program *program, Diagnostics *diagnostics);
