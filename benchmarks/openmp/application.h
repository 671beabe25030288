/* Includes the serial elision of the file that APPLICATION names, without its `main`. A twin takes
   its types and its serial code from there, also for the recursion below a cut-off, so the two
   programs differ only in how they share out the work. */
#include <omp.h>

#define main static __attribute__((unused)) elided_main
#include APPLICATION
#undef main
