/* Cilk Plus's other name for this header. */
#include <cilk/reducer_min_max.h>
