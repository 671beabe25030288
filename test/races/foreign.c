// C++'s own ways to exclude others are no races, and the checks go on after them.
// RUN: %build/bin/clunk++ -fopenmp -fsanitize=cilk -w %s %S/Inputs/foreign.cpp -o %t
// RUN: not %t 2>&1 | FileCheck %s --implicit-check-not="race on"
#include <cilk/cilk.h>

void visit(int number);

int main(void)
{
    // CHECK: race on 'last'
    int last;
    cilk_for (int i = 0; i < 3; i++) {
        visit(i);
        last = i;
    }
    return 0;
}
