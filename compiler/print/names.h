// Gives each thing in a scope an identifier of its own.
#pragma once

#include "support/map.h"

typedef struct Scope {
    Arena *arena;
    const struct Scope *outer;
    Map taken;
} Scope;

// The name in ASCII, with a number if it is taken, and a closing underscore. No word of OpenCL C
// and none of the support code's ends so, which frees the user's names from all of them.
// Temporaries, whose name is NULL, become t1, t2 and so on.
const char *claim_name(Scope *scope, const char *name);
