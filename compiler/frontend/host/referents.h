// Reads from the syntax which bytes a place or a pointer means; see ir/passage.h.
#pragma once

#include "frontend/lifter.h"
#include "ir/passage.h"

// Whether the expression is a pointer or an array.
bool is_address(Body *body, CXCursor cursor);

// Whether it is an `extern` in a block. Before that block, the name may mean something else.
bool is_local_extern(CXCursor declaration);
// Whether it declares the C library's stdout or stderr.
bool is_standard_stream(Body *body, CXCursor declaration);

// The place has no parentheses round it.
Referent referent_of(Body *body, CXCursor place);
// It ends where it starts, unless it is loose.
Referent pointee_of(Body *body, CXCursor pointer);

// Whether an access may order this thread with another.
bool may_synchronise(Body *body, CXCursor place);
// Whether `*&place` means the same to the host compiler as the place does.
bool has_plain_address(Body *body, CXCursor place);
