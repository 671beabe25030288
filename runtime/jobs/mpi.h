// What <clunk/mpi.h> keeps between calls. Only one thread at a time can have a use for it, since
// nothing stays resident in a call of MPI if several may make them at once.
#pragma once

#include "support/range.h"

#include <stdatomic.h>

enum { CLUNK_KNOWN_REQUESTS = 128 };

typedef struct {
    struct {
        atomic_ulong handle, start, end;
    } requests[CLUNK_KNOWN_REQUESTS]; // The latest.
    atomic_size_t request_count;
    atomic_ullong loads; // Of shared libraries, when `reaches_further` was found.
    atomic_bool reaches_further;
} ClunkMpi;

// As <clunk/mpi.h> has them, which needs MPI's own header.
int clunk_mpi_reaches_further(void);
void clunk_note_request(unsigned long handle, unsigned long start, unsigned long end);
void clunk_acquire_request(unsigned long handle, const char *line);
