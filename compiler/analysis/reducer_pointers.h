// What follows from the use of reducers through pointers.
#pragma once

#include "ir/ir.h"

// Then a reducer may be used on the device where nothing names it.
bool may_point_at_reducers(const Program *program);

// Gives an obstacle to the code for which a device would not find the right view.
void check_reducer_pointers(Program *program);
