/* The greedy branch is searched in place, for a good bound early. The cut-off is how many items
   may be left out by choice before a task makes no more. */
#include "../common/items.h"
#include "tasks.h"

static void pack(const struct item *item, int count, int room, int value, int levels)
{
    if (value > best_so_far) {
#pragma omp critical
        best_so_far = value > best_so_far ? value : best_so_far;
    }
    if (count == 0 || is_hopeless(item, room, value))
        return;
    if (item->weight <= room)
        pack(item + 1, count - 1, room - item->weight, value + item->value, levels);
    if (levels == 0 || item->weight > room) {
        pack(item + 1, count - 1, room, value, levels);
    } else {
#pragma omp task
        pack(item + 1, count - 1, room, value, levels - 1);
    }
}

static unsigned long run(int count)
{
    WITH_THREADS pack(items, count, capacity, 0, cut_off());
    return best_so_far;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, make_items, run);
}
