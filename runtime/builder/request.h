// What a program gives the builder as its standard input: this, the forms, and then the module's
// name and kernel, each with its zero. The builder is embedded in the runtime that writes it, so
// the layout needs no version.
#pragma once

#include "builder/ledger.h"

#include <sys/types.h>

typedef struct {
    ClunkLedger ledger;
    ClunkModule module; // Its pointers mean nothing to the builder.
    unsigned workers;   // See clunk_module_workers.
    pid_t program;
    char cache[PATH_MAX];
    bool is_temporary; // The cache ends with the program.
    double delay_ms;   // The builder leaves the cores to the program for so long, unless that ends.
    size_t form_count; // The builder starts with the lock of the first.
} ClunkBuildRequest;
