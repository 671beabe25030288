/* In Cilk Plus this has the macros of the other headers, and some programs include it too. */
#include <cilk/cilk_api.h>
