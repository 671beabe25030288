// A point's number holds the size of its frame and its place in the kernel, so both are limited.
// A file past either limit runs on the host.
// RUN: %clunkcc -DWIDE %s -o %t 2>&1 | FileCheck %s --check-prefixes=CHECK,WIDE
// RUN: env CLUNK_DEVICE=cpu %t | FileCheck %s --check-prefix=RESULT
// RUN: not %clunkcc -Werror=host-only -c %s -o %t.o 2>&1 | FileCheck %s --check-prefixes=CHECK,MANY
// CHECK: the tasks of this file run only on the host
// WIDE: note: 'tree' keeps more than 16380 bytes of small variables across a spawn or call
// MANY: note: a kernel cannot have more than 8192 spawns, syncs and recursive calls
// RESULT: last 42
#include <cilk/cilk.h>
#include <stdio.h>

#define TIMES_4(each, id) each(id##0) each(id##1) each(id##2) each(id##3)
#define TIMES_16(each, id) \
    TIMES_4(each, id##0) TIMES_4(each, id##1) TIMES_4(each, id##2) TIMES_4(each, id##3)
#define TIMES_64(each, id) \
    TIMES_16(each, id##0) TIMES_16(each, id##1) TIMES_16(each, id##2) TIMES_16(each, id##3)
#define TIMES_256(each, id) \
    TIMES_64(each, id##0) TIMES_64(each, id##1) TIMES_64(each, id##2) TIMES_64(each, id##3)

#define LOAD(name) struct row name = *rows++;
#define STORE(name) *--rows = name;
#define SPAWN(name) cilk_spawn tree(depth - 1, rows);
#define SPAWN_4(name) SPAWN() SPAWN() SPAWN() SPAWN()
#define SPAWN_16(name) SPAWN_4() SPAWN_4() SPAWN_4() SPAWN_4()

struct row {
    long cells[8];
};

void tree(int depth, struct row *rows)
{
    if (depth == 0)
        return;
#ifdef WIDE
    TIMES_256(LOAD, row)
    SPAWN(child)
    TIMES_256(STORE, row)
#else
    TIMES_256(SPAWN_16, child)
    TIMES_256(SPAWN_16, child)
    SPAWN_16(child)
#endif
}

int main(void)
{
    static struct row rows[256] = {{{42}}};
    tree(1, rows);
    printf("last %ld\n", rows[255].cells[0]);
}
