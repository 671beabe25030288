// A small cilk_for stays on the host, where a null pointer still ends with a message. Afterwards,
// a fault is the program's own.
// RUN: %clunkcc -fno-sanitize=null %s -o %t
// RUN: not %t 2>&1 | FileCheck %s
// RUN: env CLUNK_DEVICE=host not %t 2>&1 | FileCheck %s
// CHECK-DAG: clunk: error: a task followed a null pointer
// CHECK-DAG: started
// RUN: sh -c 'ulimit -c 0; %t later; echo $?' | FileCheck %s --check-prefix=LATER
// LATER: {{^}}139{{$}}
#include <cilk/cilk.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int cells[3][3], *rows[] = {cells[0], cells[1], argc > 1 ? cells[2] : NULL};
    puts("started");
    cilk_for (int i = 0; i < 3; i++) {
        cilk_for (int k = 0; k < 3; k++)
            cells[i][k] = k;
        rows[i][0] = i;
    }
    return *argv[argc];
}
