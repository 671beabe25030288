// A typedef that lowers an alignment makes its accesses unaligned, which a GPU needs to know.
// RUN: %clunkcc --emit=%t %s
// RUN: FileCheck %s < %t/loose-typedefs.cl
#include <cilk/cilk.h>

typedef int __attribute__((aligned(1))) Loose;
typedef struct { long first; short rest[2]; } Record;
typedef Record __attribute__((aligned(1))) LooseRecord;
typedef LooseRecord *Handle;

void unpack(Loose *numbers, Handle record, long *out)
{
    cilk_for (int i = 0; i < 2; i++) {
        // CHECK: UNALIGNED_AT(int, numbers_
        out[i] = numbers[i];
        // CHECK: UNALIGNED_AT(long, record_
        out[i + 2] = record->first;
        // CHECK: UNALIGNED_AT(short, record_
        out[i + 4] = record->rest[i];
    }
}
