#include <cilk/cilk.h>

long sum(long first, long last)
{
    if (first == last)
        return first;
    long middle = (first + last) / 2;
    long left = cilk_spawn sum(first, middle);
    long right = sum(middle + 1, last);
    cilk_sync;
    return left + right;
}
