// Every family of atomic operations, at every width.
// RUN: %compare %s -latomic
// RUN: env CLUNK_TUNE=width=7,burst=1,quantum=0,fence=0 %compare %one_memory %s -latomic
// RUN: %clunkcc %s -latomic -o %t && env CLUNK_DEVICE=host %t > %t.expected
// RUN: %steals CLUNK_DEVICE=cpu %t | diff %t.expected -
// RUN: env CLUNK_DEVICE=cpu CLUNK_TUNE=width=7,burst=1,quantum=0,budget=3000 %t | diff %t.expected -
#include <cilk/cilk.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

enum { COUNT = 600 };

typedef struct Node {
    struct Node *next;
    int number;
} Node;

typedef struct {
    short low, high;
} Pair;

static _Atomic unsigned char bytes[4];
static _Atomic short shorts[2];
static _Atomic unsigned product = 1;
static _Atomic long down;
static _Atomic double real;
static _Atomic bool is_seen;
static Node *_Atomic stack, nodes[COUNT], *legacy_cursor = nodes;
static int numbers[COUNT], *_Atomic cursor = numbers;
static _Alignas(4) Pair pair;
static atomic_flag flag = ATOMIC_FLAG_INIT;
static char legacy_lock;
static long guarded[2], bits = -1, swapped;
static unsigned short mask;
static int inverted = 5;

static void operators(int i)
{
    bytes[i % 4] += (unsigned char)i;
    shorts[i % 2]--;
    product *= 2u * (unsigned)i + 1;
    down -= i;
    real += 0.25;
    if (i == 77)
        is_seen = true;
    *cursor++ = i;
}

static void builtins(int i)
{
    static Node own[COUNT];
    own[i] = (Node){atomic_load_explicit(&stack, memory_order_relaxed), i};
    while (!atomic_compare_exchange_weak_explicit(&stack, &own[i].next, &own[i],
                                                  memory_order_release, memory_order_relaxed))
        continue;

    Pair old, new;
    __atomic_load(&pair, &old, __ATOMIC_RELAXED);
    do
        new = (Pair){(short)(old.low + 1), (short)(old.high ^ i)};
    while (!__atomic_compare_exchange(&pair, &old, &new, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED));

    __atomic_and_fetch(&bits, ~(1L << i % 61), __ATOMIC_SEQ_CST);
    __sync_xor_and_fetch(&mask, i * i);
    __atomic_fetch_nand(&inverted, -1, __ATOMIC_RELAXED);
    __sync_fetch_and_add(&legacy_cursor, 8);
    static long last;
    long previous = __atomic_exchange_n(&last, i < COUNT ? 1 : 0, __ATOMIC_RELAXED);
    __atomic_add_fetch(&swapped, previous, __ATOMIC_RELAXED);
}

static void spin_locks(int i)
{
    while (atomic_flag_test_and_set_explicit(&flag, memory_order_acquire))
        continue;
    guarded[0] += i;
    atomic_flag_clear_explicit(&flag, memory_order_release);

    while (!__sync_bool_compare_and_swap(&legacy_lock, 0, 1))
        continue;
    guarded[1] += 2 * i;
    __sync_lock_release(&legacy_lock);
}

// A part of a volatile object is volatile, whatever its own type.
static void take_turns(int i)
{
    static volatile struct { int turn; } table;
    static volatile int seats[2];
    while (table.turn != i)
        continue;
    table.turn = i + 1;
    while (seats[1] != i)
        continue;
    seats[1] = i + 1;
}

static int alone(int i)
{
    atomic_int local;
    atomic_init(&local, i);
    signed char small = -128;
    int sum = atomic_fetch_or(&local, 8) + __sync_sub_and_fetch(&small, 1);
    atomic_thread_fence(memory_order_seq_cst);
    sum += ++local;
    return sum + (local <<= 1) + __sync_val_compare_and_swap(&small, 127, -3);
}

// The type of a pointer to it is met first, and again within it.
struct Link {
    struct Link *_Atomic next;
    int number;
};

static int follow(struct Link *first, struct Link *second)
{
    atomic_store(&first->next, second);
    return first->next->number;
}

int main(void)
{
    int results[COUNT];
    cilk_for (int i = 0; i < COUNT; i++) {
        operators(i);
        builtins(i);
        if (i % 10 == 0)
            spin_locks(i);
        results[i] = alone(i) + follow(&(struct Link){0}, &(struct Link){.number = i});
    }
    cilk_for (int i = 0; i < 200; i++)
        take_turns(i);
    long sum = 0;
    for (Node *node = stack; node; node = node->next)
        sum += node->number * results[node->number];
    for (int *number = numbers; number < cursor; number++)
        sum += *number;
    printf("%d %d %d %d, %d %d\n", bytes[0], bytes[1], bytes[2], bytes[3], shorts[0], shorts[1]);
    printf("%u %ld %g %d %ld\n", product, down, real, is_seen, sum);
    printf("%d %d %lx %x %d %td %ld\n", pair.low, pair.high, bits, mask, inverted,
           legacy_cursor - nodes, swapped);
    printf("%ld %ld\n", guarded[0], guarded[1]);
}
