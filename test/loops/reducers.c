// Reducers in loop kernels. work-groups.test runs them as a GPU does.
// RUN: env CLUNK_TUNE=loop_time=0 %compare %s
#include <cilk/cilk.h>
#include <stdio.h>
#include <string.h>

#ifndef SIDE
#define SIDE 300
#endif

static void zero(void *view) { *(long *)view = 0; }
static void add(void *left, void *right) { *(long *)left += *(long *)right; }

static void lowest(void *view) { *(short *)view = -32768; }

static void larger(void *left, void *right)
{
    short *a = left, *b = right;
    if (*b > *a)
        *a = *b;
}

// Any change of order shows in the value.
typedef struct {
    unsigned value, scale;
} Hash;

static void no_hash(void *view) { *(Hash *)view = (Hash){0, 1}; }

static void join_hashes(void *left, void *right)
{
    Hash *a = left, *b = right;
    *a = (Hash){a->value * b->scale + b->value, a->scale * b->scale};
}

enum { BINS = SIDE };

typedef struct {
    int bins[BINS];
} Histogram;

static void no_counts(void *view) { memset(view, 0, sizeof(Histogram)); }

static void add_counts(void *left, void *right)
{
    for (int i = 0; i < BINS; i++)
        ((Histogram *)left)->bins[i] += ((Histogram *)right)->bins[i];
}

// An empty list points into itself.
typedef struct Node {
    struct Node *next;
} Node;

typedef struct {
    Node *first, **end;
} List;

static void no_nodes(void *view) { *(List *)view = (List){NULL, &((List *)view)->first}; }

static void append(void *left, void *right)
{
    List *a = left, *b = right;
    *a->end = b->first;
    if (b->first)
        a->end = b->end;
}

static long cilk_reducer(zero, add) total = 1000;
static Node nodes[SIDE * 20];
static long sums[SIDE];

static void mix(Hash *hash, unsigned value)
{
    join_hashes(hash, &(Hash){value, 31});
}

static void hash_grid(int height, int width)
{
    Hash cilk_reducer(no_hash, join_hashes) hash = {7, 1};
    cilk_for (int y = 0; y < height; y++)
        cilk_for (int x = 0; x < width; x++) {
            mix(&hash, y * width + x);
            total++;
        }
    printf("hash %u %ld\n", hash.value, total);
}

int main(void)
{
    short cilk_reducer(lowest, larger) most = -5;
    Histogram cilk_reducer(no_counts, add_counts) histogram = {{3}};
    cilk_for (int y = 0; y < SIDE; y++)
        cilk_for (int x = 0; x < y * 9; x++) {
            short value = (short)(x * 7919 + y * 104729);
            total += value;
            if (value > most)
                most = value;
            histogram.bins[(unsigned short)value % BINS]++;
        }
    printf("sum %ld %d %d %d\n", total, most, histogram.bins[0], histogram.bins[BINS - 1]);

    // The store goes to the view in most iterations, so none may overtake another.
    cilk_for (int i = 0; i < SIDE * 40; i++) {
        long *view = &total, *either = i < SIDE ? sums + i : view;
        *either += i;
    }
    hash_grid(3, SIDE * 3);
    hash_grid(SIDE * 9, 3);
    hash_grid(1, 1);
    hash_grid(0, 5);
    hash_grid(SIDE + 1, SIDE + 3);

    List cilk_reducer(no_nodes, append) list;
    no_nodes(&list);
    cilk_for (int i = 0; i < SIDE * 20; i++)
        if (i * i % 101 < 2) {
            long *view = &total;
            for (int j = 0; j < i; j++)
                *view += j;
            *list.end = &nodes[i];
            list.end = &nodes[i].next;
        }
    for (Node *node = list.first; node; node = node->next)
        printf("%td ", node - nodes);

    for (int width = 2; width < SIDE * 4; width *= 15) {
        cilk_for (int y = 0; y < SIDE; y++) {
            long cilk_reducer(zero, add) row = sums[y];
            cilk_for (int x = 0; x < width; x++)
                row += x ^ y;
            sums[y] = row;
            total += row * y;
        }
        printf("\nrows %ld %ld", sums[SIDE - 1], total);
    }
    printf("\n");
}
