// Guards and paced loops fit into odd places without changing what the text means.
// RUN: %clunkcc -O2 -Wall -Wextra -Wshadow -Werror %s -lm -o %t
// RUN: %clunkcc -Wall -Wextra -Werror --host-cc=%clang -c %s -o %t.o
// RUN: %clunkcc --serial %s -lm -o %t.serial && %t.serial > %t.expected
// RUN: %unoptimised CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t | diff %t.expected -
// RUN: %unoptimised CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_MOVE=7 %t | diff %t.expected -
// RUN: %clunkcc --emit=%t.out %s && grep -c 'READ  *+ __LINE__' %t.out/guards.spec.c | grep -x 2
#include <cilk/cilk.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>

enum { COUNT = 2000 };

static int cells[COUNT];
static atomic_int tally;

#define TWO_STATEMENTS cells[1]++; cells[2] += cells[1]
#define BUMP_AND_LOOK(k) do { bump(); k += cells[3]; bump(); } while (0)

static void bump(void)
{
    cilk_for (int i = 0; i < COUNT; i++)
        cells[i] += i + 1;
}

static int bumped(void) { return bump(), 1; }
static void add_cell(const int *index) { tally += cells[*index]; }
static int first_of(const int row[COUNT]) { return row[0]; }

static int macros(void)
{
    int seen = 0;
    bump();
    atomic_fetch_add(&tally, cells[0]);
    bump();
    TWO_STATEMENTS;
    BUMP_AND_LOOK(seen);
    return seen + (int)sqrt(cells[4]);
}

static int statements(int turn)
{
    __label__ again;
    int seen = 0, *pointer = cells;
    bump();
    int before = pointer[5], one = bumped(), after = pointer[5];
    __extension__ long long wide = cells[6];
again:
    seen += bumped() ? cells[7] : 0;
    bump();
    if (turn-- > 0)
        goto again;
    else
#pragma GCC unroll 2
        for (int i = 0; i < 4; i++)
            seen += first_of(pointer + i);
    for (bump(); cells[8] % 7; seen += *pointer++)
        bump(), cells[8]++;
    return seen + ({ bump(); cells[9]; }) + before + one + after + (int)wide;
}

// The argument is read before one job, but after another.
static int bumped_after(int seen) { return bump(), seen; }

static int unrolled(void)
{
    int seen = 0;
#pragma GCC unroll 2
    for (int i = 0; i < 3; i++)
        seen += bumped_after(cells[18]);
    return seen;
}

static int row_bytes(const int *sizes, char (*rows)[sizes[19]]) { return sizeof *rows; }

static int sized_parameter(void)
{
    bump();
    return row_bytes(cells, NULL);
}

static int array_parameter(const int row[])
{
    bump();
    return (*&row)[20];
}

static void cleanups(void)
{
    int index __attribute__((cleanup(add_cell))) = 10;
    bump();
}

static void scoped_cleanup(void)
{
    [[gnu::cleanup(add_cell)]] int index = 21;
    bump();
}

static int leaf(int i) { return ++cells[i]; }

static int implicit_sync(void)
{
    bump();
    cilk_scope {
        cilk_spawn leaf(11);
        if (cells[12])
            return cells[13];
    }
    return 0;
}

static int literals(void)
{
    const int *pair, *single = NULL;
    bump();
    pair = (int[]){cells[14], 7};
    switch (pair[1]) {
    case 7:
        single = &(int){bumped()};
        bump();
        return pair[0] + pair[1] + *single;
    }
    return 0;
}

static int unset_array(void)
{
    int fresh[COUNT], *pointer = fresh;
    for (int i = 0; i < COUNT; i++)
        pointer[i] = i;
    bump();
    return pointer[cells[15] % COUNT];
}

// The host cannot run this loop in stretches, and must not take it for one of the tasks.
static int loop_after_spawn(int count)
{
    int first = cilk_spawn leaf(16);
    cilk_for (int i = 17; i < ({ count; }); i++)
        cells[i]++;
    cilk_sync;
    return first;
}

static int half(int number) { return number / 2; }
#define half(number) half((number) + 10)

// The limit must not expand a second time.
static int redefined(void)
{
    cilk_for (int i = 0; i < half(20); i++)
        cells[i]++;
    bump();
    return cells[17];
}

static __attribute__((noinline)) int unset_pointer(int is_set)
{
    int *pointer, seen = 0;
    if (is_set)
        pointer = calloc(1, sizeof *pointer);
    bump();
    seen += is_set ? *pointer : 0;
    if (is_set)
        free(pointer);
    return seen;
}

static void headers(void)
{
#pragma GCC unroll 2
    cilk_for (int i = 0; i < (int)sqrt(900.0f); i++)
        cells[i]++;
    cilk_for (int i = INT_MIN + 5; INT_MAX - (1 << 27) >= i; i += 1 << 26)
        cells[(unsigned)i >> 26]++;
    cilk_for (unsigned long i = 100; i > 2; i += -3L)
        cells[i] *= 2;
}

// The first loop has two versions. A second reading of the others would change their meaning.
static int versions(void)
{
    int seen = 0;
    for (int round = 0; round < 2; round++) {
        bump();
        for (int i = 0; i < 9; i++) {
            if (cells[i * i] < 0)
                break;
            seen += cells[i * i] + __LINE__;
        }
        for (int i = 0; i < 9; i++) {
            static int calls;
            seen += cells[i * i] * ++calls;
        }
        for (int i = 0; i < 9; i++)
            seen += cells[i * i] + __COUNTER__;
#define FACTOR 2
        for (int i = 0; i < 9; i++) {
            seen += cells[i * i] * FACTOR;
#undef FACTOR
        }
    }
    return seen + __COUNTER__;
}

int main(void)
{
    printf("%d\n", macros());
    printf("%d\n", statements(2));
    printf("%d\n", unrolled());
    printf("%d\n", sized_parameter());
    printf("%d\n", array_parameter(cells));
    for (int i = 0; i < 2; i++) {
        cleanups();
        bump();
    }
    scoped_cleanup();
    printf("%d\n", implicit_sync());
    printf("%d\n", literals());
    printf("%d\n", unset_array());
    printf("%d\n", loop_after_spawn(30));
    printf("%d\n", redefined());
    printf("%d\n", versions());
    printf("%d\n", unset_pointer(cells[0] > 0));
    headers();
    unsigned hash = tally;
    for (int i = 0; i < COUNT; i++)
        hash = hash * 31 + cells[i];
    printf("%u\n", hash);
    return 0;
}
