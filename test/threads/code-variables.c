// A loop body or a spawned block sees the variables and types of its function as they were declared.
// RUN: %threads %s -Wall -Wextra -Werror -Wno-host-only -Wno-clobbered
// RUN: %clunkcc %s -Wall -Wextra -Werror -Wno-host-only --host-cc=%clang -lm -o %t
// RUN: %run_threads %t
#include "code-checks.h"

#include <assert.h>
#include <cilk/cilk.h>
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <tgmath.h>

enum { N = 100 };
static int out[N];

static void local_types(void)
{
    enum { SCALE = 3, BIAS };
    enum colour { RED, GREEN = SCALE * 2 } colour = GREEN;
    typedef struct { short x, y; } Point;
    struct list { struct list *next; Point at[SCALE]; struct inner { int z; } inner; } last = {0};
    struct list first = {&last, {{1, 2}}, {7}};
    union { int whole; char bytes[4]; } pun = {0}, other = {5};
    typedef int (*Compare)(const char *, const char *);
    Compare compare = strcmp;
    struct __attribute__((packed)) { char tag; int value; } packed = {1, 9};
    struct { unsigned low : 3, high : 5; } bits = {2, 17};
    cilk_for (int i = 0; i < N; i++) {
        Point p = first.at[0];
        struct inner inner = first.inner;
        __typeof__(pun) copy = other;
        out[i] = BIAS + (int)colour + p.y + inner.z + copy.whole + pun.bytes[1] +
                 !compare("a", "a") + packed.value + bits.high + (first.next == &last);
    }
    EXPECT(sum_of(out, N), N * (4 + 6 + 2 + 7 + 5 + 1 + 9 + 17 + 1));
}

static void types_that_are_only_named(void)
{
    typedef long Wide;
    typedef Wide Pair[2];
    struct header { char tag; Wide size; };
    enum { SLOT = 2, ALIGNMENT = 32, WIDTH = 4 };
    cilk_for (int i = 0; i < N; i++) {
        int table[] = {[SLOT] = 5};
        _Alignas(ALIGNMENT) char aligned = 0;
        struct { int field : WIDTH; } narrow = {1};
        out[i] = (int)(sizeof(Pair) + offsetof(struct header, size) + __alignof__(aligned)) +
                 table[2] + __builtin_types_compatible_p(Wide, long) + aligned + narrow.field;
    }
    EXPECT(sum_of(out, N), N * (16 + 8 + 32 + 5 + 1 + 1));
}

static void names_in_attributes(void)
{
    typedef long Wide;
    char line[64] = {1};
    cilk_for (int i = 0; i < N; i++) {
        char copy __attribute__((aligned(sizeof line))) = line[0];
        _Alignas(Wide) char second = copy;
        typedef char Bytes __attribute__((vector_size(sizeof line / 4)));
        _Static_assert(sizeof line == 64, "the array itself");
        out[i] = (int)(__alignof__(copy) + __alignof__(second) + sizeof(Bytes)) + second;
    }
    EXPECT(sum_of(out, N), N * (64 + 8 + 16 + 1));
}

static void aligned_local_types(void)
{
    typedef int Quad __attribute__((vector_size(16)));
    typedef double __attribute__((aligned(32))) Aligned;
    typedef unsigned __attribute__((may_alias)) Word;
    Quad quad = {1, 2, 3, 4};
    Aligned one = 1;
    float zero = 0;
    cilk_for (int i = 0; i < N; i++) {
        Quad twice = quad + quad;
        out[i] = twice[3] + (int)one + (int)_Alignof(Aligned) + (int)*(Word *)&zero;
    }
    EXPECT(sum_of(out, N), N * 41);
}

static void cleanups(void)
{
    void clear(int **);
    cilk_for (int i = 0; i < N; i++) {
        int *cell __attribute__((cleanup(clear))) = &out[i];
        *cell = 1;
    }
    EXPECT(sum_of(out, N), 0);
}

void clear(int **cell) { **cell = 0; }

// Asking for a variable's type does not keep a block from having its own copy.
static void type_queries(void)
{
    int *restrict cells = out, *restrict *indirect = &cells;
    for (int i = 0; i < N; i++)
        cilk_spawn { out[i] = (__typeof__(i))sizeof i + i; }
    cilk_sync;
    cilk_for (int i = 0; i < N; i++)
        (*indirect)[i] += cells[i];
    EXPECT(sum_of(out, N), 2 * (4 * N + 4950));
}

static int of_float(void) { return 1; }
static int of_other(void) { return 100; }

static void selections(void)
{
    float values[2] = {4, 9}, shared = 4, *pointer = &shared;
    int one = 1, two = 2;
    cilk_for (int i = 0; i < N; i++)
        out[i] = _Generic(shared, float: of_float, default: of_other)() + (int)shared +
                 _Generic(values[0], float: one, default: two) +
                 __builtin_choose_expr(sizeof values == 8, one, two) + (int)sizeof sqrt(shared) +
                 (int)pow(*pointer, two) + (int)fabs(values[1]);
    EXPECT(sum_of(out, N), N * (1 + 4 + 1 + 1 + 4 + 16 + 9));
}

static void fill(int rows, int columns, int matrix[rows][columns], const int (*row)[columns])
{
    columns = 1;
    cilk_for (int i = 0; i < rows; i++)
        cilk_for (size_t j = 0; j < sizeof *matrix / sizeof **matrix; j++)
            matrix[i][j] = (*row)[j] + i * columns;
}

static void variable_lengths(int n)
{
    typedef int Row[n + 1];
    int matrix[n][n + 1], cube[2][n][3];
    Row row, *rows = matrix;
    int(*pointers[2])[n + 1] = {matrix, matrix + 1};
    n = 0;
    cilk_for (size_t j = 0; j < sizeof(Row) / sizeof(int); j++)
        row[j] = (int)j;
    fill(4, 5, matrix, (const Row *)&row);
    cilk_spawn {
        Row copy;
        memcpy(copy, rows[3], sizeof copy);
        cilk_for (int i = 0; i < 4; i++)
            cube[1][i][2] = copy[4] + (int)sizeof cube + pointers[1][1][i];
    }
    cilk_spawn { out[0] = (int)sizeof matrix; }
    cilk_sync;
    EXPECT(cube[1][3][2], 7 + 96 + 5);
    EXPECT(out[0], 80);
}

int global = 1000;

static void storage_and_qualifiers(register int step, int *restrict target, const int by[static 1])
{
    static int table[N], calls;
    static const char *const words[] = {"a", "bc"};
    register int offset = 2;
    volatile int changing = 3;
    const long double precise = 0.5L;
    double _Complex turn = 2 * I;
    __int128 wide = (__int128)1 << 70;
    bool flag = true;
    int global = 1;
    calls++;
    cilk_for (register int i = 0; i < N; i++) {
        static const int own[] = {0, 1};
        table[i] = global;
        extern int global;
        int abs(int);
        target[i] = step + offset + changing + (int)(precise * 2 + cimag(turn) + (wide >> 70)) +
                    flag + calls + (int)strlen(words[1]) + own[1] + abs(-*by) + global;
    }
    EXPECT(sum_of(table, N), N);
    EXPECT(sum_of(target, N), N * (1 + 2 + 3 + 4 + 1 + 1 + 2 + 1 + 5 + 1000));
}

static void static_addresses(void)
{
    static int first = 3, second[2] = {4, 5};
    cilk_for (int i = 0; i < N; i++) {
        static const size_t size = sizeof second;
        out[i] = first + second[1] + (int)size;
    }
    EXPECT(sum_of(out, N), N * 16);
}

static _Thread_local int scratch;

static void thread_locals(void)
{
    static _Thread_local int buffer[4];
    static __thread int last = 7;
    cilk_for (int i = 0; i < N; i++) {
        static _Thread_local int own;
        own = scratch = buffer[3] = i;
        errno = 0;
        out[i] = own + scratch + buffer[3] + errno + last + (int)sizeof buffer;
    }
    EXPECT(sum_of(out, N), 3 * 4950 + N * 23);
}

static void atomics(void)
{
    atomic_int count = 0;
    _Atomic long most = 0;
    atomic_flag lock = ATOMIC_FLAG_INIT;
    int plain = 0, built_in = 0;
    struct { atomic_int count; } member = {0};
    cilk_for (int i = 0; i < N; i++) {
        atomic_fetch_add(&count, 1);
        count++;
        atomic_fetch_add_explicit(&member.count, 1, memory_order_relaxed);
        long seen = atomic_load(&most);
        while (seen < i && !atomic_compare_exchange_weak(&most, &seen, i))
            ;
        while (atomic_flag_test_and_set(&lock))
            ;
        plain += i;
        atomic_flag_clear(&lock);
        __sync_fetch_and_add(&built_in, 2);
    }
    EXPECT(count + member.count + most + plain + built_in, 300 + 99 + 4950 + 200);
}

typedef struct node { int node, value; } node;

static void shadowing(node *other, node *node)
{
    int value = 1, i = 50, values[2] = {2, 3};
    struct value { int values; } tagged = {.values = 4};
    cilk_for (int i = 0; i < N; i++) {
        int before = value + values[1];
        int value = 10, values = 20;
        struct value own = {.values = values};
        cilk_for (int j = 0; j < 1; j++)
            out[i] = before + value + own.values + tagged.values + node->node + other->value;
        goto values;
    values:;
    }
    EXPECT(sum_of(out, N) + i, N * (4 + 10 + 20 + 4 + 5 + 6) + 50);
}

static void shadowed_type(void)
{
    struct cell { int value; } outer = {1};
    typedef char Unit;
    Unit unit = 2;
    {
        struct cell { long pad, value; } inner = {0, 3};
        typedef long Unit;
        size_t size_t = 4;
        __typeof__(sizeof 0) size = 5;
        cilk_for (int i = 0; i < N; i++)
            out[i] = (int)(inner.value + unit + sizeof(Unit) + size_t + size);
    }
    EXPECT(sum_of(out, N) + outer.value, N * 22 + 1);
}

static void from_list(int count, va_list list)
{
    cilk_for (int i = 0; i < count; i++) {
        va_list copy;
        va_copy(copy, list);
        for (int j = 0; j <= i; j++)
            out[i] = va_arg(copy, int);
        va_end(copy);
    }
}

static void variadic(int count, ...)
{
    va_list list;
    va_start(list, count);
    from_list(count, list);
    cilk_spawn { out[count] = va_arg(list, int); }
    cilk_spawn { out[count + 1] = count; }
    cilk_sync;
    va_end(list);
    EXPECT(sum_of(out, count + 2), 7 + 8 + 9 + 7 + 3);
}

#define MAX(a, b) ({ __typeof__(a) a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })

static void statements(void)
{
    int limits[1] = {50}, seen = 0;
    __auto_type pointer = limits;
    cilk_for (int i = 0; i < N; i++) {
        jmp_buf escape;
        out[i] = MAX(limits[0], i) - *pointer;
        switch (i % 3) {
        case 0:
            continue;
        case 1 ... 2:
            break;
        }
        if (i == 1)
            __asm__("" : "=r"(seen) : "0"(limits[0]));
        if (!setjmp(escape))
            longjmp(escape, 1);
        assert(limits[0] == 50 && strcmp(__func__, "statements") == 0);
        assert(strcmp(__builtin_FUNCTION(), "statements") == 0);
    }
    EXPECT(sum_of(out, N) + seen, 49 * 50 / 2 + 50);
    int line = __LINE__;
    cilk_for (int i = 0; i < N; i++)
        out[i] = __LINE__ - line + (int)sizeof __func__;
    EXPECT(out[7] + __LINE__ - line, 2 + 11 + 3);
}

static void literals_and_unset_variables(int wanted)
{
    int only_if_wanted, *literal = (int[]){1, 2};
    char text[] = "four";
    int (*function)(void) = of_float;
    if (wanted)
        only_if_wanted = 5;
    cilk_for (int i = 0; i < N; i++)
        out[i] = literal[1] + (int)sizeof text + function() + (wanted ? only_if_wanted : 0);
    EXPECT(sum_of(out, N), N * 8);
}

int main(int argc, char **argv)
{
    (void)argv;
    local_types();
    types_that_are_only_named();
    names_in_attributes();
    aligned_local_types();
    cleanups();
    type_queries();
    selections();
    variable_lengths(4);
    storage_and_qualifiers(1, out, (int[]){5});
    static_addresses();
    thread_locals();
    atomics();
    shadowing(&(node){0, 6}, &(node){5, 0});
    shadowed_type();
    variadic(3, 7, 8, 9);
    statements();
    literals_and_unset_variables(argc - 1);
    return failures;
}
