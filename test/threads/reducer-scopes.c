// A block that declares a reducer and then spawns syncs on every way out.
// RUN: %clunkcc -fsyntax-only -Wno-host-only --dump-ir=prune-syncs %s | FileCheck %s
#include "Inputs/monoids.h"

void work(void), after(void);

// CHECK-LABEL: with_reducer(
// CHECK:       spawn work
// CHECK-COUNT-2: sync
// CHECK:       after
void with_reducer(int count)
{
    while (count--) {
        Chain chain = IDENTITY;
        cilk_spawn work();
        chain = compose(chain, step(count));
        if (count % 2)
            continue;
    }
    after();
}

// CHECK-LABEL: without_reducer(
// CHECK-NOT:   sync
// CHECK:       after
void without_reducer(int count)
{
    while (count--) {
        Affine plain = IDENTITY;
        cilk_spawn work();
        (void)plain;
    }
    after();
}
