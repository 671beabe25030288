// Translates again each unit whose tasks need other files, now that the others are known.
//
// Its kernel gets its own copy of their functions. Their variables stay where they are, so a unit
// whose variables or function addresses such a kernel names gets new host code too, to export them.
#pragma once

#include "driver/unit.h"

// Sets is_translated in the units that have changed. Returns false once errors have been reported.
bool finish_units(const UnitList *units, Bindings bindings);

// For a unit whose source cannot be had. Returns false if the warning is an error.
bool warn_of_unfinished(Diagnostics *diagnostics, const char *name, const char *reason);

// Has finish_units translate again the Cilk that lacks pedigrees. Returns false after reporting an
// error.
bool give_pedigrees(const UnitList *units);
void report_missing_pedigrees(Diagnostics *diagnostics, const char *name);
