// Works out which of the user's text produced which tokens.
#pragma once

#include "source/origins.h"

// Turns the inclusion's output lines into spans, and gives their tokens their true locations.
// A token whose text cannot be found for certain gets no span.
void align_inclusion(Arena *arena, TokenStream *stream, Inclusion *inclusion);
