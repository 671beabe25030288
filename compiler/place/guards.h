// Decides where the host's code lets data be resident on the device, and where it has it written
// back; see include/clunk/residency.h.
#pragma once

#include "ir/passage.h"

// What is done before a passage.
typedef struct {
    const Function *function;
    const Passage *passage;
    bool writes_back;  // If so, nothing else.
    Referents touches; // Variables and pointees.
    bool allows_residents;
} Guard;

typedef struct {
    LIST(Guard) guards;
    FunctionList functions; // Those that a caller may enter while data is resident.
} Guards;

// Whether text can be put around the passage.
typedef bool GuardFits(const Passage *passage, void *context);

// Needs the functions' placement.
Guards place_guards(const Program *program, GuardFits *fits, void *context);
