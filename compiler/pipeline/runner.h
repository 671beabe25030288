// Runs passes on each form of a program, and verifies what they leave.
#pragma once

#include "pipeline/passes.h"

typedef struct {
    Program *program;
    Diagnostics *diagnostics;
    IrStage stages[FORM_COUNT]; // That each form has reached.
    const char *dump_after;     // The name of a pass, or NULL.
    unsigned dumped_forms;      // A bit for each.
} Pipeline;

// Takes the argument of --dump-ir: a pass of the analysis or of `lowering`, and perhaps a colon and
// a form. These functions return false after reporting an error.
bool choose_dump(Pipeline *pipeline, PassList lowering, const char *argument);

bool run_passes(Pipeline *pipeline, PassList passes);
// Only on that form, whatever the table says.
bool run_pass(Pipeline *pipeline, const Pass *pass, ProgramForm form);
