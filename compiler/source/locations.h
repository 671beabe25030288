// Gives tokens their line and column in the user's text.
#pragma once

#include "source/origins.h"

// Within an expansion this is a good guess, fit for messages but not for edits.
void locate_tokens(TokenStream *stream, const RawFile *file, Span span);
