// A job that passes its deadline ends between launches, and leaves the host's memory as the jobs
// before it have made it.
// RUN: %cc -c -I %root/runtime -I %root/include %S/Inputs/deadlines.c -o %t.o
// RUN: %clunkcc -O2 -Werror=host-only %s %t.o -o %t \
// RUN:   -Wl,--wrap=clunk_run_job,--wrap=clunk_kernel_launch,--wrap=clunk_now_ms
// DEFINE: %{shared} = env CLUNK_DEVICE=cpu CLUNK_TUNE=budget=3000,burst=100,loop_time=1
// DEFINE: %{copied} = %{shared} CLUNK_MEMORY=copy
// DEFINE: %{check} = FileCheck %s --check-prefixes

// RUN: %{copied} LATE_JOB=1 LAUNCHES=3 %t | %{check}=FIRST,END
// RUN: %{copied} LATE_JOB=1 LAUNCHES=3 %t recursion | %{check}=FIRST,END
// FIRST: too slow after 3 launches, host has 0, 4 MB in, 0 MB out

// The device has the only copy of the first two jobs' results.
// RUN: %{copied} LATE_JOB=3 LAUNCHES=3 %t | %{check}=THIRD,END
// RUN: %{copied} LATE_JOB=3 LAUNCHES=3 %t recursion | %{check}=THIRD,END
// THIRD: too slow after 3 launches, host has 2000000,

// RUN: %{copied} LATE_JOB=3 LAUNCHES=0 %t | %{check}=PAST,END
// PAST: too slow after 0 launches, host has 2000000, 0 MB in, 4 MB out

// RUN: %{copied} LATE_JOB=3 LAUNCHES=100000000 %t | %{check}=MET,END
// RUN: %{shared} LATE_JOB=3 LAUNCHES=0 %t | %{check}=MET,END
// MET: in time

// END-NEXT: sum 4000000
#include <cilk/cilk.h>
#include <stdio.h>

enum { COUNT = 1000000 };
static int cells[COUNT];

long checksum(void)
{
    long sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += cells[i];
    return sum;
}

static void raise_cells(int first, int count)
{
    if (count == 1) {
        cells[first]++;
        return;
    }
    cilk_spawn raise_cells(first, count / 2);
    raise_cells(first + count / 2, count - count / 2);
}

int main(int argc, char **argv)
{
    for (int step = 0; step < 4; step++) {
        if (argc > 1)
            raise_cells(0, COUNT);
        else
            cilk_for (int i = 0; i < COUNT; i++)
                cells[i]++;
    }
    printf("sum %ld\n", checksum());
    return 0;
}
