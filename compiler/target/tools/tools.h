// Turns the serial elision into the instrumented one, which calls the hooks of <clunk/tool.h>.
#pragma once

#include "target/host/host.h"

// For HostRequest.instrument.
void add_structure_hooks(struct HostWriter *writer);
// Adds those of <clunk/races.h> too. Needs the call graph.
void add_race_hooks(struct HostWriter *writer);
