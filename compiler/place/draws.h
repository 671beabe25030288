// Keeps on the host the deterministic random numbers that a device would draw otherwise.
#pragma once

#include "ir/ir.h"

// Comes before forks are planned, which removes the placeholders of spawns.
void check_draws(Program *program);
