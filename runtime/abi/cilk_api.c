// The functions of <cilk/cilk_api.h> as symbols, for programs and configure scripts that declare
// them by hand. They are weak, since such a program may have its own version of some.
#define CLUNK_LINKS_RUNTIME 1
#define CLUNK_API_FUNCTION __attribute__((weak))

#include <cilk/cilk_api.h>
