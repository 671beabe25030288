// On a device a task that waits gives up its worker, since what it waits for may be in the queue.
// In a kernel that has worker numbers it cannot: another task would get its number. There a wait is
// safe only for a lock whose holder is sure to be running.
#pragma once

#include "ir/ir.h"

// If tasks ask for worker numbers, keeps on the host whatever makes any other kind of wait
// possible. Needs the forks to have been planned.
void check_numbered_waits(Program *program);
