/* The older name of Cilk-5's library header. */
#include <cilk-lib.cilkh>
