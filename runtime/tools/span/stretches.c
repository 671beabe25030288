#include "tools/span/stretches.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *clunk_span_resize(void *items, size_t old_count, size_t count, size_t size)
{
    char *grown = reallocarray(items, count, size);
    if (!grown) {
        fputs("clunk: error: out of memory for measuring the span\n", stderr);
        _exit(1);
    }
    memset(grown + old_count * size, 0, (count - old_count) * size);
    return grown;
}

static bool is_same_point(Point a, Point b)
{
    return a.site == b.site && a.kind == b.kind;
}

static uint32_t *find_slot(const Stretches *stretches, Point from, Point to)
{
    uint64_t key = ((uintptr_t)from.site + from.kind) * 31 + (uintptr_t)to.site + to.kind;
    for (size_t at = key * UINT64_C(0x9E3779B97F4A7C15) >> 32;; at++) {
        uint32_t *slot = &stretches->slots[at & (stretches->slot_count - 1)];
        if (!*slot || (is_same_point(stretches->items[*slot - 1].from, from) &&
                       is_same_point(stretches->items[*slot - 1].to, to)))
            return slot;
    }
}

// There is room for half as many items as there are slots.
static void grow(Stretches *stretches)
{
    enum { FIRST_SLOT_COUNT = 64 };
    size_t count = stretches->slot_count ? 2 * stretches->slot_count : FIRST_SLOT_COUNT;
    stretches->items =
        clunk_span_resize(stretches->items, stretches->count, count / 2, sizeof(Stretch));
    stretches->slots = clunk_span_resize(stretches->slots, 0, count, sizeof *stretches->slots);
    stretches->slot_count = count;
    for (uint32_t i = 0; i < stretches->count; i++)
        *find_slot(stretches, stretches->items[i].from, stretches->items[i].to) = i + 1;
}

size_t clunk_find_stretch(Stretches *stretches, Point from, Point to)
{
    if (2 * stretches->count == stretches->slot_count)
        grow(stretches);
    uint32_t *slot = find_slot(stretches, from, to);
    if (!*slot) {
        stretches->items[stretches->count++] = (Stretch){.from = from, .to = to};
        *slot = (uint32_t)stretches->count;
    }
    return *slot - 1;
}

void clunk_free_stretches(Stretches *stretches)
{
    free(stretches->items);
    free(stretches->slots);
}

static void reserve_shares(Path *path, size_t count)
{
    if (count <= path->capacity)
        return;
    path->shares = clunk_span_resize(path->shares, path->capacity, 2 * count, sizeof *path->shares);
    path->capacity = 2 * count;
}

void clunk_add_share(Path *path, size_t stretch, int64_t time)
{
    reserve_shares(path, stretch + 1);
    while (path->count <= stretch)
        path->shares[path->count++] = 0;
    path->shares[stretch] += time;
}

void clunk_copy_path(Path *to, const Path *from)
{
    reserve_shares(to, from->count);
    to->span = from->span;
    to->count = from->count;
    if (from->count)
        memcpy(to->shares, from->shares, from->count * sizeof *from->shares);
}
