// Two ranks that are not bound have half as many workers as a program that is alone.
// RUN: %mpicc -O2 %s -o %t
// RUN: %mpirun -n 2 sh -c '%t 2 $(env -u OMPI_COMM_WORLD_LOCAL_RANK %t)'
#include <cilk/cilk_api.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int workers = __cilkrts_get_nworkers();
    if (argc < 3)
        return printf("%d\n", workers) < 0;
    int share = atoi(argv[2]) / atoi(argv[1]);
    return workers != (share ? share : 1);
}
