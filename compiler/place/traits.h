// Tells the host's threads what they may assume of each function; see include/clunk/traits.h.
#pragma once

#include "ir/ir.h"

// Adds to the traits that planning the forks has found. Needs the placement.
void find_traits(Program *program);
