// NVIDIA's compiler calls srand and rand while it builds a kernel, which would change the numbers
// that the program draws afterwards. These stand in front of the C library's, and give the OpenCL
// driver a generator of its own.
#include "os/interpose/opencl_random.h"

#include "os/in_runtime.h"
#include "support/symbols.h"

#include <stdlib.h>

static __thread unsigned opencl_seed = 1;
static int (*next_rand)(void);
static void (*next_srand)(unsigned);

void clunk_find_generator(void)
{
    clunk_find_next((void *)&next_rand, "rand");
    clunk_find_next((void *)&next_srand, "srand");
}

__attribute__((weak)) int rand(void)
{
    if (clunk_thread_is_in_runtime())
        return rand_r(&opencl_seed);
    if (!next_rand)
        clunk_find_generator();
    return next_rand();
}

__attribute__((weak)) void srand(unsigned seed)
{
    if (clunk_thread_is_in_runtime()) {
        opencl_seed = seed;
        return;
    }
    if (!next_srand)
        clunk_find_generator();
    next_srand(seed);
}
