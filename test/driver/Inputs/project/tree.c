#include <cilk/cilk.h>
#include <weight.h>

int leaves(int depth)
{
    if (depth == 0)
        return WEIGHT;
    int left = cilk_spawn leaves(depth - 1);
    int right = leaves(depth - 1);
    cilk_sync;
    return left + right;
}
