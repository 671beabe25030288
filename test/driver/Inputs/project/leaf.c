#include <weight.h>

int leaf(void)
{
    return WEIGHT;
}
