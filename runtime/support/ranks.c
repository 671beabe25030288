#include "support/ranks.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 9 };

// Slurm comes last, since the others inherit its variables when they run under it.
static const struct {
    const char *index, *count;
    const char *node; // If it has one, the count is a list for all nodes.
} launchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", NULL},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS", NULL}, // Hydra, of MPICH and Intel MPI.
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", NULL},
    {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE", "SLURM_NODEID"},
};

// These two move past what they find.
static bool take_number(const char **text, unsigned *number)
{
    size_t digits = *text ? strspn(*text, "0123456789") : 0;
    if (digits == 0 || digits > MAX_DIGITS)
        return false;
    *number = (unsigned)strtoul(*text, NULL, 10);
    *text += digits;
    return true;
}

static bool take_text(const char **text, const char *wanted)
{
    bool is_there = strncmp(*text, wanted, strlen(wanted)) == 0;
    *text += is_there ? strlen(wanted) : 0;
    return is_there;
}

static bool read_variable(const char *name, unsigned *number)
{
    const char *text = getenv(name);
    return take_number(&text, number) && !*text;
}

// "4(x2),3" stands for 4, 4, 3. Returns 0 if the list has no such item.
static unsigned item_of(const char *list, unsigned position)
{
    for (unsigned item; take_number(&list, &item); take_text(&list, ",")) {
        unsigned times = 1;
        if (take_text(&list, "(x") && !(take_number(&list, &times) && take_text(&list, ")")))
            break;
        if (position < times)
            return item;
        position -= times;
    }
    return 0;
}

ClunkLocalRank clunk_local_rank(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        unsigned index, node = 0;
        if (!read_variable(launchers[i].index, &index) ||
            (launchers[i].node && !read_variable(launchers[i].node, &node)))
            continue;
        unsigned count = item_of(getenv(launchers[i].count), node);
        if (index < count)
            return (ClunkLocalRank){index, count};
    }
    return (ClunkLocalRank){0, 1};
}
