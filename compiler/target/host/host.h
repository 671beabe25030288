// Prints the host's code, which is the user's text with edits.
#pragma once

#include "ir/ir.h"
#include "source/tokens.h"

// An object of this file that the kernel of another names.
typedef struct {
    const char *borrower; // That file's module_symbol.
    const Object *object;
} Export;

typedef LIST(Export) ExportList;

struct HostWriter;

typedef struct {
    const TokenStream *stream;
    const char *preamble;
    bool is_serial;      // The result is the serial elision.
    bool has_pedigrees;  // Some file of the program may draw deterministic random numbers.
    bool is_for_readers; // Its lines stay whole, so text after an edit has other columns.
    const char *kernel;  // NULL if nothing runs on a device.
    ExportList exports;
    const char *module_symbol; // Set if the kernel names objects of other files.
    const char *notice;        // A warning for the program to print as it starts, or NULL.
    void (*instrument)(struct HostWriter *writer); // Adds to the elision, or is NULL.
} HostRequest;

// NAME.spec.c: the user's text with Cilk's keywords replaced, then what describes the kernel to
// the runtime. Returns NULL after reporting an error.
const char *emit_host(const Program *program, Diagnostics *diagnostics, HostRequest request);
