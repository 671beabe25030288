// Reads and writes the program's memory with no regard for the bounds of its objects, which a
// sanitizer must not mistake for the program's doing.
#pragma once

#include "support/range.h"

#define CLUNK_UNCHECKED __attribute__((no_sanitize("address", "thread")))

// A word of any type at any address.
typedef uint64_t ClunkAnyWord __attribute__((may_alias, aligned(1)));

void clunk_bytes_copy(void *to, ClunkRange from);

// The offsets outside which the copy is the same.
ClunkRange clunk_bytes_compare(const unsigned char *copy, ClunkRange from);

// For memory that may be unmapped, protected or beyond the end of its file. What cannot be read
// becomes zeros. Returns false if the system offers no way to try.
bool clunk_bytes_copy_carefully(void *to, ClunkRange from);
bool clunk_bytes_are_readable(uintptr_t address);

// Writes to `host` exactly the bytes in which `after` differs from `before`, and updates `before`.
void clunk_bytes_merge(ClunkRange host, unsigned char *before, const unsigned char *after);
