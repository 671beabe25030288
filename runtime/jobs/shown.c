#include "jobs/shown.h"

#include <search.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Of requests that are alike.
typedef struct {
    uint64_t hash;
    size_t shown, made; // The second in `run` alone.
    uint64_t run;
} Tally;

static int compare_hashes(const void *a, const void *b)
{
    uint64_t first = ((const Tally *)a)->hash, second = ((const Tally *)b)->hash;
    return (first > second) - (first < second);
}

static uint64_t hash_of(const ClunkRequest *request, const void *payload)
{
    size_t size = request->arguments[2];
    // Where the payload lies differs from run to run.
    uint64_t words[] = {request->kind, request->arguments[0],
                        size ? XXH3_64bits(payload, size) : request->arguments[1]};
    return XXH3_64bits(words, sizeof words);
}

static Tally *find_tally(ClunkShown *shown, uint64_t hash)
{
    Tally *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return NULL;
    *fresh = (Tally){.hash = hash};
    Tally **found = (Tally **)tsearch(fresh, &shown->tree, compare_hashes);
    if (!found || *found != fresh)
        free(fresh);
    return found ? *found : NULL;
}

bool clunk_shown_count(ClunkShown *shown, uint64_t run, const ClunkRequest *request,
                       const void *payload, bool *is_repeat)
{
    Tally *tally = find_tally(shown, hash_of(request, payload));
    if (!tally)
        return false;
    tally->made = tally->run == run ? tally->made + 1 : 1;
    tally->run = run;
    *is_repeat = tally->made <= tally->shown;
    tally->shown += !*is_repeat;
    return true;
}

void clunk_shown_release(ClunkShown *shown)
{
    tdestroy(shown->tree, free);
    shown->tree = NULL;
}
