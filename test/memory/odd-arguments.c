// A search without joins whose arguments are packed structs, with pointers that scanning misses.
// RUN: %compare %s
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct __attribute__((packed)) {
    char tag;
    long *cells;
} Link;

static long mix(Link a, Link b, Link c, long first, long end)
{
    if (end - first == 1)
        return a.cells[first] += b.cells[first] + c.cells[first] + first;
    long left = cilk_spawn mix(a, b, c, first, (first + end) / 2);
    long right = mix(a, b, c, (first + end) / 2, end);
    cilk_sync;
    return left + right;
}

int main(void)
{
    enum { COUNT = 1000 };
    Link links[3];
    for (int i = 0; i < 3; i++)
        links[i] = (Link){1, calloc(COUNT, sizeof(long))};
    printf("%ld\n", mix(links[0], links[1], links[2], 0, COUNT));
    for (int i = 0; i < 3; i++)
        free(links[i].cells);
}
