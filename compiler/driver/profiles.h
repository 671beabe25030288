// The host compiler names the files for an object's counts, and for their notes, after the object.
// Temporary objects must get the names that the user would expect of cc.
#pragma once

#include "driver/commands.h"

// The path of those files without its suffix, or NULL if the options need none.
const char *profile_stem(const Driver *driver, const Input *input);

// Where the host compiler is to write an object to get that stem, as seen from its own folder.
const char *begin_profiled_object(const Driver *driver, const char *stem);
// Returns false after reporting an error.
bool move_profiled_object(const Driver *driver, const char *written, const char *output);
