// Where jobs go, given their times. None runs, so the times are made up.
// RUN: %cc -D_GNU_SOURCE -I %root/runtime -I %root/include %s %build/lib/libclunk.a -o %t
// RUN: %t | FileCheck %s
#include "policy/policy.h"

#include <stdio.h>

static const ClunkEntry entry = {.clunk_traits = CLUNK_POLLS};

// As if its data were on a device that is open, and took no time to get there.
static void set_up(ClunkDossier *dossier)
{
    *dossier = (ClunkDossier){.entry = &entry, .next_measure_ms = 1e300};
    dossier->is_ready = true;
}

// Returns how many of the jobs go to the device.
static int run_jobs(ClunkDossier *dossier, int count, double host_ms, double device_ms)
{
    int sent = 0;
    for (int i = 0; i < count; i++) {
        if (dossier->is_promising && clunk_expects_gain(dossier, &(ClunkJob){0})) {
            clunk_note_device_job(dossier, device_ms, device_ms);
            sent++;
        } else {
            clunk_note_host_job(dossier, clunk_is_parallel(host_ms, 0, 0), host_ms, host_ms);
        }
    }
    return sent;
}

int main(void)
{
    // CHECK: fib 1, quicksort 0, flood fill 0, deep tree 1
    printf("fib %d, quicksort %d, flood fill %d, deep tree %d\n", clunk_is_parallel(100, 0.1, 4000),
           clunk_is_parallel(800, 30, 4000), clunk_is_parallel(1000, 0.1, 1u << 30),
           clunk_is_parallel(500, 0.1, 2u << 20));

    ClunkDossier dossier;
    set_up(&dossier);
    // CHECK: slower: {{[2-9]}} of 1000
    printf("slower: %d of 1000\n", run_jobs(&dossier, 1000, 12, 28));
    set_up(&dossier);
    // CHECK: large: 999 of 1000
    printf("large: %d of 1000\n", run_jobs(&dossier, 1000, 200, 2));
    // The device's share is bounded by the host's time so far, which is twelve seconds.
    // CHECK: then tiny: {{[0-9]?[0-9][0-9][0-9][0-9]}} of 1000000
    printf("then tiny: %d of 1000000\n", run_jobs(&dossier, 1000000, 0.001, 0.04));
    set_up(&dossier);
    // CHECK: medium: 999{{[0-9][0-9]}} of 100000
    printf("medium: %d of 100000\n", run_jobs(&dossier, 100000, 1, 0.04));
    return 0;
}
