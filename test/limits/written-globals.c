// A task that writes more globals than a write set lists is taken to write anywhere.
// RUN: %clunkcc --emit=%t %s && FileCheck %s < %t/written-globals.spec.c
#include <cilk/cilk.h>

#define FOUR(X, name) X(name##0) X(name##1) X(name##2) X(name##3)
#define SIXTEEN(X, name) FOUR(X, name##0) FOUR(X, name##1) FOUR(X, name##2) FOUR(X, name##3)
#define SIXTY_FOUR(X) SIXTEEN(X, a) SIXTEEN(X, b) SIXTEEN(X, c) SIXTEEN(X, d)
#define DECLARE(name) int name;
#define SET(name) name = 1;

SIXTY_FOUR(DECLARE)
int last;

// CHECK: {&clunk_entry_listed, CLUNK_POLLS, {{.*}}, 64},
void listed(void) { SIXTY_FOUR(SET) }

// CHECK: {&clunk_entry_one_more, CLUNK_POLLS | CLUNK_WRITES_ANYWHERE,
void one_more(void)
{
    listed();
    last = 1;
}

int main(void)
{
    cilk_spawn listed();
    cilk_sync;
    cilk_spawn one_more();
}
