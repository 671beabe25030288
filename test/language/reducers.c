// Reducers in each form of declaration, while tasks wait for a lock and change workers.
// RUN: env CLUNK_TUNE=width=7,burst=1,quantum=0,window=0,spill=0,fence=0,loop_group=0,budget=30000 %compare %s
#include <cilk/cilk.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Node {
    struct Node *next;
    int number;
} Node;

typedef struct {
    Node *first, *last;
} List;

static void empty(void *view) { *(List *)view = (List){0}; }

static void concatenate(void *left, void *right)
{
    List *head = left, *tail = right;
    if (!tail->first)
        return;
    *(head->first ? &head->last->next : &head->first) = tail->first;
    head->last = tail->last;
}

static void zero(void *view) { *(long *)view = 0; }
static void add(void *left, void *right) { *(long *)left += *(long *)right; }

typedef long cilk_reducer(zero, add) Sum;

static List cilk_reducer(empty, concatenate) primes;
extern Sum tested;
Sum tested;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long locked;

static long count_divisors(int number)
{
    Sum count = 0;
    cilk_for (int divisor = 1; divisor <= number; divisor++)
        count += number % divisor == 0;
    return count;
}

static void sift(int low, int high)
{
    if (high - low > 1) {
        cilk_scope {
            cilk_spawn { sift(low, (low + high) / 2); }
            sift((low + high) / 2, high);
        }
        return;
    }
    tested++;
    pthread_mutex_lock(&mutex);
    locked += low;
    pthread_mutex_unlock(&mutex);
    if (count_divisors(low) == 2) {
        Node *node = malloc(sizeof *node);
        *node = (Node){NULL, low};
        concatenate(&primes, &(List){node, node});
    }
}

// It knows nothing of reducers, and is slow.
static void append(List *list, int number, int delay)
{
    Node *node = malloc(sizeof *node);
    *node = (Node){NULL, number};
    for (int i = 0; i < delay; i++)
        node->number += i & 1;
    concatenate(list, &(List){node, node});
}

// A child that is given the address of a view has that view to itself.
static void hand_over_views(int count)
{
    if (count == 0)
        return;
    cilk_spawn append(&primes, count, 50000);
    append(&primes, -count, 0);
    hand_over_views(count - 1);
}

int main(void)
{
    hand_over_views(40);
    sift(1, 100);
    sift(100, 200);
    long cilk_reducer(zero, add) odd = 0, cilk_reducer(zero, add) even = 1000;
    cilk_for (int i = 0; i < 5000; i++)
        i % 2 ? (odd += i) : (even += i);
    for (Node *node = primes.first; node; node = node->next)
        printf("%d ", node->number);
    printf("\n%ld %ld %ld %ld\n", tested, locked, odd, even);
}
