// The values of a loop's counter.
#pragma once

#include "ir/expression.h"

// `stride` is a long, in bytes for a pointer, and `iteration` is an unsigned long.
Expression *value_at_iteration(Arena *arena, Expression *first, Expression *stride,
                               Expression *iteration);

// Adds or subtracts in the counter's own type. The distance is any integer, in bytes for a pointer.
Expression *make_step(Arena *arena, Expression *counter, bool rises, Expression *distance);

// As value_at_iteration, for up to a work-group's steps. Where it can, this adds in the variable's
// own type, so that the device's compiler may rely on there being no overflow.
Expression *stepped(Arena *arena, Expression *variable, Expression *stride, Expression *steps);
