// `abort` acts on the children of the newest frame. An inlet that is a coroutine has a frame of its
// own, so it only sets a flag, and its caller aborts as soon as it has returned.
#pragma once

#include "ir/ir.h"

// Needs the coroutines to be known. May be run again after more have been found.
void defer_aborts(Program *program);
