#include "schedule/dossier.h"

#include "memory/heap.h"

#include <stdint.h>
#include <stdlib.h>

enum { BUCKETS = 251 };

// Never freed. One whose library has been unloaded is behind any for a new entry at its address.
static ClunkDossier *_Atomic buckets[BUCKETS];

static ClunkDossier *_Atomic *bucket_of(const ClunkEntry *entry)
{
    return &buckets[(uintptr_t)entry % BUCKETS];
}

// Without memory, the entries go without their summaries.
void clunk_register_summaries(const ClunkSummary *summaries, unsigned count)
{
    clunk_heap_enter_runtime();
    ClunkDossier *dossiers = calloc(count, sizeof *dossiers);
    clunk_heap_leave_runtime();
    for (unsigned i = 0; dossiers && i < count; i++) {
        ClunkDossier *_Atomic *bucket = bucket_of(summaries[i].clunk_entry);
        dossiers[i].summary = summaries[i];
        while (!atomic_compare_exchange_weak(bucket, &dossiers[i].next, &dossiers[i]))
            continue;
    }
}

ClunkDossier *clunk_dossier_of(const ClunkEntry *entry)
{
    ClunkDossier *dossier = *bucket_of(entry);
    while (dossier && dossier->summary.clunk_entry != entry)
        dossier = dossier->next;
    return dossier;
}
