/* A knapsack problem that bounds prune poorly, because values follow weights closely. */
#pragma once

#include "../timing.h"
#include "random.h"

struct item {
    int value, weight;
};

static struct item *items; /* By falling value for their weight. */
static int capacity;

/* Tasks race on this, harmlessly: it only ever holds the value of a real packing. */
static int best_so_far;

static int by_weight(const void *a, const void *b)
{
    return ((const struct item *)a)->weight - ((const struct item *)b)->weight;
}

static void make_items(int count)
{
    items = resize(items, count * sizeof *items);
    capacity = best_so_far = 0;
    for (int i = 0; i < count; i++) {
        int weight = 1000 + (int)(mix(3, i) % 9000);
        items[i] = (struct item){weight + 1000, weight};
        capacity += weight / 2;
    }
    qsort(items, count, sizeof *items, by_weight);
}

/* Whether filling all the room with the like of `item` would still fall short of the best. */
static int is_hopeless(const struct item *item, int room, int value)
{
    return value + (double)room * item->value / item->weight < best_so_far;
}
