// Decides where the host's code holds data on the device, and where it asks for it back; see
// include/clunk/holds.h.
#pragma once

#include "ir/passage.h"

// What is done before a passage.
typedef struct {
    const Function *function;
    const Passage *passage;
    bool settles;      // If so, nothing else.
    Referents touches; // Variables and pointees.
    bool holds;
} Guard;

typedef struct {
    LIST(Guard) guards;
    FunctionList functions; // Those that a caller may enter during a hold.
} Guards;

// Whether text can be put around the passage.
typedef bool GuardFits(const Passage *passage, void *context);

// Needs the functions' placement.
Guards place_guards(const Program *program, GuardFits *fits, void *context);
