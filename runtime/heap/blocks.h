// The record of live heap blocks, which malloc and free write and images read.
#pragma once

#include "support/range.h"

typedef enum {
    CLUNK_OWNER_NONE,
    CLUNK_OWNER_PROGRAM,
    CLUNK_OWNER_RUNTIME, // Or OpenCL. Only large blocks are recorded, to steer clear of them.
    CLUNK_OWNER_TASK,    // The program's too, but adopted.
} ClunkOwner;

// For blocks of the allocator beneath. Forgetting one returns whose it was.
void clunk_blocks_record(void *block, ClunkOwner owner);
ClunkOwner clunk_blocks_forget(void *block);

// Frees a block of any owner, or of none.
void clunk_blocks_free(void *block);

// During a *read*, a block that has been found stays readable: if another thread frees it, that
// takes effect when the last read ends. Nobody ever waits, so reads cannot deadlock. They nest.
void clunk_blocks_begin_read(void);
void clunk_blocks_end_read(void);
bool clunk_blocks_have_readers(void);

// The rest are for use during a read.

// Finds the program's block, adopted or not, that has the address.
ClunkOwner clunk_blocks_find(uintptr_t address, ClunkRange *block);

// The part of `range` around `address` that is clear of large blocks and adopted mappings. The
// system lists neighbouring anonymous mappings as one, whoever made them.
ClunkRange clunk_blocks_avoid(ClunkRange range, uintptr_t address);
