// The memory of the executable and its libraries, cut into pieces at the registered variables.
#pragma once

#include "support/range.h"

typedef struct {
    ClunkRange range;
    bool is_variable; // Exactly a registered object, not a stretch of unknown ones.
    bool is_writable;
    bool is_program_data; // Not code, and not a part of some library that Cilk code is foreign to.
} ClunkPiece;

// Never changes, whatever is registered or loaded later.
typedef struct ClunkStatics ClunkStatics;

// Returns NULL when out of memory.
ClunkStatics *clunk_statics_acquire(void);
void clunk_statics_release(ClunkStatics *statics);

// The piece that has the address, or NULL.
const ClunkPiece *clunk_statics_find(const ClunkStatics *statics, uintptr_t address);
