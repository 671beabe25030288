// Compares the host compiler's reading of a source with clang's, from which the kernel is made.
//
// The host's is the true one. Where they differ, clang is led to read the source as the host does,
// and what still differs then is a dispute, which keeps code on the host.
#pragma once

#include "source/probe.h"

typedef struct {
    Arena *arena;
    TokenStream *stream;
    Probe probe;
    bool is_known; // Both preprocessors have accepted the probe.
    Reading host, clang;
    // Of -isystem. The other system headers are trusted to mean the same to every compiler, since
    // they describe libraries that were built once for all.
    TextList library_folders;
} Readings;

// How a conditional has gone in all the inclusions of its file.
typedef struct {
    int branch;   // As from branch_taken.
    bool varies;  // From one inclusion to another.
    bool *is_run; // For each branch, whether it has ever been taken.
} Outcome;

// By the index of the file, and then of its conditional.
Outcome **find_outcomes(const Readings *readings, const Reading *reading);

typedef struct {
    const ProbedFile *file;
    const char *text; // With the same lines and columns.
} DecidedFile;

typedef LIST(DecidedFile) DecidedFiles;

// Files without the conditionals on which the readings differ, but for the branches that the host
// takes. Others may be left for the next comparison.
DecidedFiles decide_conditionals(const Readings *readings);

// As -D options, the macros that the text uses and that only the host has, such as glibc's CMPLX.
TextList find_missing_macros(const Readings *readings);

// Gives the stream the host's literals, as for __GNUC__, and lists its disputes.
void reconcile_readings(const Readings *readings);
