// Checks the invariants that ir/stage.h lists.
#pragma once

#include "ir/stage.h"
#include "ir/verify.h"

// The first fault in a function that is on the device, be it of structure, of types or against the
// stage. Its text names that function.
Fault verify_program(const Program *program, IrStage stage);
