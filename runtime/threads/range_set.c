// A treap of ranges that neither overlap nor touch. A node's priority is a hash of its own address.
#include "threads/range_set.h"

#include "heap/allocator.h"
#include "support/error.h"

struct ClunkRangeSet {
    ClunkRange range;
    ClunkRangeSet *lower, *higher;
};

typedef ClunkRangeSet Node;

static uint64_t priority(const Node *node)
{
    uint64_t hash = (uintptr_t)node * UINT64_C(0x9E3779B97F4A7C15);
    return (hash ^ hash >> 32) * UINT64_C(0xBF58476D1CE4E5B9);
}

static Node *join(Node *lower, Node *higher)
{
    if (!lower || !higher)
        return lower ? lower : higher;
    if (priority(lower) > priority(higher)) {
        lower->higher = join(lower->higher, higher);
        return lower;
    }
    higher->lower = join(lower, higher->lower);
    return higher;
}

// Into what lies below the range and what lies above. The range absorbs the nodes that it touches.
static void split(Node *set, ClunkRange *range, Node **lower, Node **higher)
{
    if (!set) {
        *lower = *higher = NULL;
    } else if (set->range.end < range->start) {
        *lower = set;
        split(set->higher, range, &set->higher, higher);
    } else if (set->range.start > range->end) {
        *higher = set;
        split(set->lower, range, lower, &set->lower);
    } else {
        range->start = set->range.start < range->start ? set->range.start : range->start;
        range->end = set->range.end > range->end ? set->range.end : range->end;
        Node *rest = join(set->lower, set->higher);
        clunk_allocator()->free(set);
        split(rest, range, lower, higher);
    }
}

static Node *insert(Node *set, Node *node)
{
    Node *lower, *higher;
    split(set, &node->range, &lower, &higher);
    node->lower = node->higher = NULL;
    return join(join(lower, node), higher);
}

bool clunk_range_set_covers(const ClunkRangeSet *set, ClunkRange range)
{
    while (set && !clunk_range_has(set->range, range.start))
        set = range.start < set->range.start ? set->lower : set->higher;
    return set && range.end <= set->range.end;
}

ClunkRangeSet *clunk_range_set_add(ClunkRangeSet *set, ClunkRange range)
{
    if (clunk_range_set_covers(set, range))
        return set;
    Node *node = clunk_allocator()->malloc(sizeof *node);
    if (!node)
        clunk_die("out of memory for the views of reducers");
    node->range = range;
    return insert(set, node);
}

ClunkRangeSet *clunk_range_set_unite(ClunkRangeSet *set, ClunkRangeSet *other)
{
    if (!set || !other)
        return set ? set : other;
    Node *lower = other->lower, *higher = other->higher;
    return clunk_range_set_unite(clunk_range_set_unite(insert(set, other), lower), higher);
}

void clunk_range_set_free(ClunkRangeSet *set)
{
    if (!set)
        return;
    clunk_range_set_free(set->lower);
    clunk_range_set_free(set->higher);
    clunk_allocator()->free(set);
}
