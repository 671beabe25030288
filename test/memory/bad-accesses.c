// With copied memory, a null or wild access names its line.
// RUN: %clunkcc -O1 %s -o %t
// DEFINE: %{fail} = not env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t
// RUN: %{fail} null 2>&1 | FileCheck %s --check-prefix=NULL
// RUN: %{fail} index 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: %{fail} range 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: %{fail} library 2>&1 | FileCheck %s --check-prefix=LIBRARY
#include <cilk/cilk.h>
#include <stdlib.h>
#include <string.h>

typedef struct Node {
    struct Node *next;
    long value;
} Node;

static long sum(const Node *node, int depth)
{
    // NULL: error: in 'sum': a task followed a null pointer at {{.*}}bad-accesses.c:[[@LINE+1]]
    long own = node->value;
    if (depth == 0)
        return own;
    long rest = cilk_spawn sum(node->next, depth - 1);
    cilk_sync;
    return own + rest;
}

int main(int argc, char **argv)
{
    long *values = calloc(100, sizeof *values), far = (long)argc << 42;
    const char *text = argc > 2 ? "text" : NULL;
    Node last = {0}, first = {&last};
    values[50] = far;
    switch (argv[1][0]) {
    case 'n':
        return (int)sum(&first, 5);
    case 'i':
        cilk_for (int i = 0; i < 100; i++)
            // INDEX: a task followed a bad pointer (0x{{.*}}) at {{.*}}bad-accesses.c:[[@LINE+1]]
            values[i + values[i]] = 0;
        break;
    case 'r':
        cilk_for (int i = 0; i < 100; i++)
            // RANGE: a task followed a bad pointer (0x{{.*}}) at {{.*}}bad-accesses.c:[[@LINE+1]]
            values[i * far] = 0;
        break;
    default:
        cilk_for (int i = 0; i < 100; i++)
            // LIBRARY: a task followed a null pointer at {{.*}}bad-accesses.c:[[@LINE+1]]
            values[i] = (long)strlen(text);
    }
}
