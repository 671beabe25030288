// What a file's tasks need from the other files of the program.
#pragma once

#include "ir/ir.h"

typedef struct {
    TextList functions; // Called, but not defined in any of the files that were lifted.
    bool has_pointer_calls;
} Imports;

// Runs analyse_calls. A spawning function other than main counts as a task even if it looks like a
// driver, because a function of another file may call it back.
Imports find_imports(Program *program);

// For each function by index, whether it leads to a call through a pointer that may have come from
// code which clunkcc has not seen.
const bool *find_pointer_callers(const Program *program);

// Fills the program's `library_names`. Needs to know which functions are on the device.
void list_library_names(Program *program);
