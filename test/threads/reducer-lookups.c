// Every kind of lvalue finds the running strand's view, and the edits cause no warning. The
// program plays the scheduler: the later of two strands runs first, so an update that missed its
// view would come out in the wrong order.
// DEFINE: %{flags} = -I%root/runtime -O2 -std=c99 -Wall -Wextra -pedantic -Wshadow -Werror
// RUN: %clunkcc %{flags} %s -o %t && %t | FileCheck %s
// RUN: %clunkcc %{flags} --host-cc=%clang %s -o %t && %t | FileCheck %s
#include "Inputs/monoids.h"
#include "threads/views.h"

#include <assert.h>
#include <cilk/cilk_api.h>
#include <stdarg.h>
#include <stddef.h>

// Not inlined, since the compiler takes it that malloc leaves the views alone.
__attribute__((noinline)) static ClunkViews *switch_strand(ClunkViews *next)
{
    ClunkViews *ended = clunk_thread.clunk_views;
    clunk_thread.clunk_views = next;
    return ended;
}

#define IN_PARALLEL(earlier, later) \
    do { \
        ClunkViews *first = switch_strand(CLUNK_NO_VIEWS), *second; \
        later; \
        second = switch_strand(first); \
        earlier; \
        switch_strand(clunk_views_merge(switch_strand(NULL), second)); \
    } while (0)

#define EXERCISE(reducer) \
    do { \
        reducer = (String){NULL, 0}; \
        IN_PARALLEL(append(&(reducer), "a"), append(&(reducer), "b")); \
        assert(strcmp((reducer).bytes, "ab") == 0); \
        free((reducer).bytes); \
        exercised++; \
    } while (0)

typedef struct Node {
    int key;
    Text text;
    String cilk_reducer(empty_string, join_strings) row[3], plain;
    struct {
        Text deep;
    } inner[2];
    Text *link;
} Node;

static int exercised;
static Text global;
static Node nodes[2];
static Text *const constant = &global;
char measured[sizeof global + offsetof(Node, text)];

static Text *pick(Text *from, int index)
{
    return &from[index];
}

static void through_parameters(Text *pointer, Text array[], Node copy, ...)
{
    va_list more;
    va_start(more, copy);
    Text *last = va_arg(more, Text *);
    va_end(more);
    EXERCISE(*pointer);
    EXERCISE(array[1]);
    EXERCISE(copy.text);
    EXERCISE(*last);
}

static void exercise_all(void)
{
    Text local, grid[2][3], *pointer = &local, (*rows)[3] = grid, **handle = &pointer;
    Text *table[] = {&grid[0][0], &grid[1][1]};
    Text *(*picker)(Text *, int) = pick;
    Node node = {.link = &local}, *heap = calloc(2, sizeof *heap);
    __typeof__(pointer) same = __builtin_addressof(grid[0][2]);
    void *hidden = __builtin_addressof(local);
    register Chain in_register = step(1);

    EXERCISE(local);
    IN_PARALLEL(in_register = compose(in_register, step(2)), in_register = step(3));
    assert(in_register == compose(compose(step(1), step(2)), step(3)));
    EXERCISE(grid[1][2]);
    EXERCISE(**grid);
    EXERCISE(*pointer);
    EXERCISE(rows[1][0]);
    EXERCISE(**handle);
    EXERCISE(*table[1]);
    EXERCISE(*same);
    EXERCISE(*(Text *)hidden);
    EXERCISE(*(String cilk_reducer(empty_string, join_strings) *)hidden);
    EXERCISE(*pick(&grid[0][0], 1));
    EXERCISE(*picker(&grid[1][0], 2));
    EXERCISE(*(exercised ? pointer : &grid[0][0]));
    EXERCISE(*(grid[0] + 1));
    EXERCISE(node.text);
    EXERCISE(node.row[2]);
    EXERCISE(node.inner[1].deep);
    EXERCISE(*node.link);
    EXERCISE(heap->text);
    EXERCISE(heap[1].inner[0].deep);
    through_parameters(&local, grid[1], node, pointer);
    for (Text in_header = {NULL, 0}, *once = &in_header; once; once = NULL)
        EXERCISE(in_header);

    // Only the first declarator is a reducer, and sizeof makes no view.
    ClunkViews *outer = switch_strand(CLUNK_NO_VIEWS);
    node.plain.length = sizeof local + sizeof measured;
    assert(pointer == &local && *handle == __builtin_addressof(local));
    assert(switch_strand(outer) == CLUNK_NO_VIEWS);
    free(heap);
}

static void exercise_statics(void)
{
    static Text own;
    EXERCISE(global);
    EXERCISE(own);
    EXERCISE(*constant);
    EXERCISE(nodes[1].row[0]);
}

static Affine skip_declarations(int way)
{
    if (way == 0)
        goto done;
    Chain first = step(1), second = compose(first, step(2));
    switch (way) {
    case 1:;
        Chain third = second;
        return third;
    default:
        return first;
    }
done:
    return 0;
}

// Memory that malloc has not just returned needs a word to the runtime.
static void exercise_pool(void)
{
    static Node pool;
    pool.text = (String){NULL, 0};
    append(&pool.text, "x");
    __cilkrts_reducer_register(&pool.text, sizeof pool.text, empty_string, join_strings);
    IN_PARALLEL(append(&pool.text, "y"), append(&pool.text, "z"));
    Node copy = pool;
    puts(copy.text.bytes);
    __cilkrts_reducer_unregister(&pool.text);
    free(copy.text.bytes);
}

int main(void)
{
    exercise_statics();
    exercise_all();
    printf("%d\n", exercised);
    // CHECK: 29

    // Here a reducer is its own view only because this strand has created it.
    switch_strand(CLUNK_NO_VIEWS);
    exercise_all();
    assert(skip_declarations(0) == 0 && skip_declarations(1) == compose(step(1), step(2)));
    exercise_pool();
    // CHECK-NEXT: xyz
    clunk_views_merge(NULL, switch_strand(NULL));
    printf("%d %d\n", exercised, clunk_has_inexact_reducers());
    // CHECK-NEXT: 54 0
    return 0;
}
