// Names the files that a run writes, as cc would name them.
#pragma once

#include "driver/commands.h"

// What -c or -S makes of `input`, or else the linked file.
const char *output_path(const Driver *driver, const Input *input);
// Where -MD writes the rule for `input`.
const char *dependency_path(const Driver *driver, const Input *input);
// Where --emit writes the file with the given suffix.
const char *emitted_path(const Driver *driver, const Input *input, const char *suffix);

// Arranges for the outputs to be removed if the run fails, except those of --emit, which only
// translation shows to be ours. Returns false, with nothing arranged, after reporting a file that
// would overwrite an input or another output.
bool claim_outputs(const Driver *driver);
