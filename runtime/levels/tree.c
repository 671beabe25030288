#include "levels/tree.h"

#include "support/numbers.h"

#include <stdlib.h>

size_t clunk_tree_bytes_per_parent(const ClunkSpec *spec)
{
    return sizeof(struct ClunkParent) +
           spec->spawn_count * (clunk_spec_argument_bytes(spec) + spec->result_size);
}

static void free_level(ClunkTree *tree, ClunkLevel *level)
{
    LIST_REMOVE(level, link);
    tree->bytes -= level->bytes;
    free(level->arguments);
    free(level->results);
    free(level->parents);
    free(level);
}

ClunkLevel *clunk_tree_add_level(ClunkTree *tree, ClunkLevel *above, size_t parent_count)
{
    const ClunkSpec *spec = tree->spec;
    size_t count = above ? parent_count * spec->spawn_count : parent_count;
    ClunkLevel *level = malloc(sizeof *level);
    if (!level)
        return NULL;
    *level = (ClunkLevel){.above = above,
                          .next_waiting = tree->waiting,
                          .task_count = count,
                          .unfinished_parents = parent_count,
                          .arguments = malloc(count * clunk_spec_argument_bytes(spec) + 1),
                          .results = malloc(count * spec->result_size + 1),
                          .parents = above ? calloc(parent_count, sizeof *level->parents) : NULL};
    LIST_INSERT_HEAD(&tree->levels, level, link);
    if (!level->arguments || !level->results || (above && !level->parents)) {
        free_level(tree, level);
        return NULL;
    }
    for (size_t i = 0; above && i < parent_count; i++)
        level->parents[i].unfinished_children = spec->spawn_count;
    level->bytes = above ? sizeof *level + parent_count * clunk_tree_bytes_per_parent(spec) : 0;
    tree->bytes += level->bytes;
    tree->waiting = level;
    tree->waiting_count += count;
    return level;
}

char *clunk_level_argument(const ClunkSpec *spec, const ClunkLevel *level, size_t argument,
                           size_t task)
{
    char *array = level->arguments;
    for (size_t i = 0; i < argument; i++)
        array += level->task_count * spec->arguments.items[i].size;
    return array + task * spec->arguments.items[argument].size;
}

ClunkSection clunk_tree_take(ClunkTree *tree, size_t width)
{
    ClunkLevel *level = tree->waiting;
    if (!level)
        return (ClunkSection){0};
    size_t left = level->task_count - level->launched_count;
    ClunkSection section = {level, level->launched_count, clunk_smaller(left, width)};
    level->launched_count += section.count;
    tree->waiting_count -= section.count;
    if (section.count == left)
        tree->waiting = level->next_waiting;
    return section;
}

void clunk_tree_finish_task(ClunkTree *tree, ClunkLevel *level, size_t task)
{
    const ClunkSpec *spec = tree->spec;
    while (level->above) {
        size_t rank = task / spec->spawn_count;
        struct ClunkParent *parent = &level->parents[rank];
        if (--parent->unfinished_children)
            return;
        ClunkLevel *above = level->above;
        task = parent->task;
        if (spec->reduce)
            spec->reduce(above->results + task * spec->result_size,
                         level->results + rank * spec->spawn_count * spec->result_size,
                         spec->spawn_count, spec->data);
        if (--level->unfinished_parents == 0)
            free_level(tree, level);
        level = above;
    }
}

void clunk_tree_release(ClunkTree *tree)
{
    for (ClunkLevel *level = LIST_FIRST(&tree->levels), *next = NULL; level; level = next) {
        next = LIST_NEXT(level, link);
        free_level(tree, level);
    }
}
