/* The work of these trees lies at every depth, so the cut-off is the number of levels that a task
   searches before it leaves the rest to new tasks. */
#include "../common/uts.h"
#include "tasks.h"

static int task_levels;

/* Returns the descendants counted by this task. */
static long search(struct node node, int children, int levels)
{
    long nodes = children;

    for (int i = 0; i < children; i++) {
        struct node child = child_node(&node, i);
        int grandchildren = child_count(&child);
        if (grandchildren && levels > 1) {
            nodes += search(child, grandchildren, levels - 1);
        } else if (grandchildren) {
#pragma omp task
            add_to_total(search(child, grandchildren, task_levels));
        }
    }
    return nodes;
}

static unsigned long run(int size)
{
    task_levels = cut_off();
    total = 1;
    WITH_THREADS add_to_total(search(root_node(), ROOT_CHILDREN, 1));
    return total;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, choose_tree, run);
}
