#include <cilk/cilk.h>

int leaf(void);

int leaves(int depth)
{
    if (depth == 0)
        return leaf();
    int left = cilk_spawn leaves(depth - 1);
    int right = leaves(depth - 1);
    cilk_sync;
    return left + right;
}
