// What the files that instrument the elision share.
#pragma once

#include "target/host/host_writer.h"
#include "target/tools/tools.h"

// structure.c
// `openings` has for each function by index the declarations that follow the start of its frame.
// One that has NULL gets a frame only if it has children.
void add_frames_and_children(HostWriter *writer, const char *const *openings);
bool mentions(const HostWriter *writer, TokenRange tokens, const char *word);
// An expression for the record of a place in the function.
const char *site_text(const HostWriter *writer, const Function *function, Location location);

// calls.c
// Returns a declaration that the spawn needs in its function's frame.
const char *instrument_spawned_call(HostWriter *writer, const Function *function, const Fork *fork);
