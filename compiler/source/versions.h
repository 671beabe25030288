// Writes marked statements twice, once the rewriter has written them, so that the host compiler can
// optimise each version for one outcome of a test. They must have no labels or static variables.
#pragma once

#include "source/macros.h"

#define BEGIN_VERSIONS "\n#clunk_versions\n"
#define END_VERSIONS "\n#clunk_end_versions\n"

// The test is that of <clunk/residency.h>. A statement stays single if its second reading could
// differ from its first, as after a #define.
const char *write_versions(Arena *arena, const Macros *macros, const char *text);
