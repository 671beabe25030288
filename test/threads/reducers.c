// Reducers of every kind give the serial elision's answer on the host's threads.
// RUN: %clunkcc --serial -O2 -Wall -Wextra -Werror %s -o %t.serial && %t.serial > %t.expected
// RUN: %clunkcc -O2 -std=c99 -Wall -Wextra -pedantic -Werror -Wno-host-only %s -o %t
// RUN: env CLUNK_DEVICE=host CILK_NWORKERS=7 %t | diff %t.expected -
// RUN: env CLUNK_DEVICE=host CILK_NWORKERS=1 %t | diff %t.expected -
#include "Inputs/monoids.h"

enum { COUNT = 20000 };

typedef struct Link {
    int value;
    struct Link *next;
} Link;

typedef struct {
    Link *first, *last;
} List;

static void empty_list(void *view)
{
    *(List *)view = (List){NULL, NULL};
}

static void join_lists(void *left, void *right)
{
    List *head = left, *tail = right;
    if (!tail->first)
        return;
    *(head->last ? &head->last->next : &head->first) = tail->first;
    head->last = tail->last;
}

static void push(List *list, int value)
{
    Link *link = malloc(sizeof *link);
    *link = (Link){value, NULL};
    join_lists(list, &(List){link, link});
}

typedef struct {
    unsigned long cells[2][2];
} __attribute__((aligned(128))) Matrix;

static void unit_matrix(Matrix *view)
{
    if ((size_t)view % 128)
        abort();
    *view = (Matrix){{{1, 0}, {0, 1}}};
}

static void multiply(Matrix *left, const Matrix *right)
{
    Matrix old = *left;
    for (int i = 0; i < 2; i++)
        for (int k = 0; k < 2; k++)
            left->cells[i][k] =
                old.cells[i][0] * right->cells[0][k] + old.cells[i][1] * right->cells[1][k];
}

// Long enough for other workers to take a part.
static int slowly(int value)
{
    for (volatile int i = 0; i < 300; i++) {}
    return value;
}

static List cilk_reducer(empty_list, join_lists) leaves;

static void visit(int low, int high)
{
    if (high - low == 1) {
        push(&leaves, slowly(low));
        return;
    }
    int middle = low + (high - low) / 2;
    push(&leaves, -low);
    cilk_spawn visit(low, middle);
    push(&leaves, -middle);
    cilk_spawn visit(middle, high);
    cilk_sync;
    push(&leaves, -high);
}

static void global_list(void)
{
    visit(0, COUNT);
    Affine digest = IDENTITY;
    for (Link *link = leaves.first, *next; link; link = next) {
        next = link->next;
        digest = compose(digest, step(link->value));
        free(link);
    }
    printf("list %lx\n", digest);
}

static void static_matrix(void)
{
    static Matrix cilk_reducer((void (*)(void *))unit_matrix, (void (*)(void *, void *))multiply)
        product = {{{2, 1}, {1, 1}}};
    cilk_for (int i = 0; i < COUNT; i++)
        multiply(&product, &(Matrix){{{(unsigned long)slowly(i), 1}, {1, 0}}});
    printf("matrix %lx %lx\n", product.cells[0][1], product.cells[1][0]);
}

static Chain shared = IDENTITY;

static void extend_shared(int i)
{
    shared = compose(shared, step(slowly(i)));
}

static void extend(Chain *chain, int i)
{
    *chain = compose(*chain, step(slowly(i)));
}

// A loop may keep a view in a register only if nothing else in an iteration reaches it.
static void scalars_in_loops(void)
{
    Chain alone = step(5), aliased = step(6), *alias = &aliased;
    cilk_for (int i = 0; i < COUNT; i++)
        alone = compose(alone, step(slowly(i)));
    cilk_for (int i = 0; i < COUNT; i++) {
        shared = compose(shared, step(-i));
        extend_shared(i);
    }
    cilk_for (int i = 0; i < COUNT; i++) {
        aliased = compose(aliased, step(slowly(i)));
        *alias = compose(*alias, step(-i));
    }
    cilk_for (int i = 0; i < COUNT; i++) {
        Affine *view = &alone;
        alone = compose(alone, step(i));
        *view = compose(*view, step(slowly(-i)));
    }
    cilk_for (int i = 0; i < 100; i++) {
        extend(&aliased, i);
        cilk_for (int k = 0; k < 100; k++)
            aliased = compose(aliased, step(slowly(i ^ k)));
    }
    printf("scalars %lx %lx %lx\n", alone, aliased, shared);
}

typedef struct {
    Text name;
    Chain buckets[40];
} Table;

static Affine fill(Table *table, int seed)
{
    table->name = (String){NULL, 0};
    append(&table->name, "table ");
    for (int i = 0; i < 40; i++)
        table->buckets[i] = step(seed);
    cilk_for (int i = 0; i < 400; i++) {
        append(&table->name, (char[]){(char)('a' + (i + seed) % 26), 0});
        extend(&table->buckets[i * 7 % 40], i);
    }
    Affine digest = IDENTITY;
    for (size_t i = 0; i < table->name.length; i++)
        digest = compose(digest, step(table->name.bytes[i]));
    for (int i = 0; i < 40; i++)
        digest = compose(digest, table->buckets[i]);
    free(table->name.bytes);
    return digest;
}

// Most of these reducers are created in strands that are not the leftmost.
static void created_by_tasks(void)
{
    Chain all = IDENTITY;
    cilk_for (int i = 0; i < 64; i++) {
        Table on_stack, *in_heap = malloc(sizeof *in_heap);
        Chain own = step(i);
        cilk_spawn extend(&own, 1);
        cilk_spawn {
            own = compose(own, step(slowly(2)));
        }
        cilk_sync;
        all = compose(all, own);
        Affine digest = compose(fill(&on_stack, i), fill(in_heap, i + 1));
        all = compose(all, digest);
        free(in_heap);
    }
    printf("tasks %lx\n", all);
}

// The reducer's scope ends before the function syncs, and the next one takes its place.
static void short_lived(void)
{
    for (int i = 0; i < 500; i++) {
        Chain brief = step(i);
        cilk_spawn extend_shared(i);
        brief = compose(brief, step(i));
        cilk_spawn extend_shared(-i);
        if (i % 3 == 0)
            continue;
        shared = compose(shared, step(i));
    }
    cilk_sync;
    printf("short %lx\n", shared);
}

int main(void)
{
    global_list();
    static_matrix();
    scalars_in_loops();
    created_by_tasks();
    short_lived();
    return 0;
}
