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
