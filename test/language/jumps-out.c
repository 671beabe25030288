// No jump may leave a cilk_for.
// RUN: not %clunkcc -c %s -o %t.o 2>&1 | FileCheck %s
#include <cilk/cilk.h>

void leave(int count)
{
    cilk_for (int i = 0; i < count; i++) {
        // CHECK: [[@LINE+2]]:13: error: 'break' may not leave a cilk_for
        if (i == 1)
            break;
        // CHECK: [[@LINE+2]]:13: error: 'return' may not leave a cilk_for
        if (i == 2)
            return;
        // CHECK: [[@LINE+1]]:9: error: a jump may not enter or leave a cilk_for
        goto done;
    }
done:;
}
