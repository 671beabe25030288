#include "policy/dossier.h"

#include "os/threads.h"

#include <stdint.h>
#include <stdlib.h>

enum { BUCKETS = 251 };

// Never freed. One whose library has been unloaded is behind any for a new entry at its address.
static ClunkDossier *_Atomic buckets[BUCKETS];

static ClunkDossier *_Atomic *bucket_of(const ClunkEntry *entry)
{
    return &buckets[(uintptr_t)entry % BUCKETS];
}

ClunkDossier *clunk_dossier_of(const ClunkEntry *entry)
{
    ClunkDossier *_Atomic *bucket = bucket_of(entry), *dossier = *bucket;
    while (dossier && dossier->entry != entry)
        dossier = dossier->next;
    if (dossier)
        return dossier;
    clunk_enter_runtime();
    dossier = calloc(1, sizeof *dossier);
    clunk_leave_runtime();
    if (dossier)
        dossier->entry = entry;
    while (dossier && !atomic_compare_exchange_weak(bucket, &dossier->next, dossier))
        continue;
    return dossier;
}
