// -Wrace finds the certain races, and nothing in their race-free neighbours.
// RUN: %clunkcc -fsyntax-only -Werror -Wno-host-only -Wno-serial-spawns %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: not %clunkcc --serial -c -Werror=race %s -o %t.o 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: %clunkcc --serial -fsyntax-only -Wno-race %s 2>&1 | count 0
// ERROR: error: the iterations of a cilk_for race, {{.*}} [-Werror,-Wrace]
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    int first, second;
} Pair;

int unknown(int);
void enter(void), leave(void);
long total;
pthread_mutex_t mutex;

static void zero(void *view) { *(long *)view = 0; }
static void add(void *left, void *right) { *(long *)left += *(long *)right; }

long racing_loops(int n, int m, int *a, int *end)
{
    long sum = 0;
    // CHECK: [[@LINE+3]]:{{.*}} warning: the iterations of a cilk_for race, as each of them writes 'sum' [-Wrace]
    // CHECK: [[@LINE+1]]:{{.*}} note: to combine values {{.*}} cilk_reducer(identity, reduce)
    cilk_for (int i = 0; i < n; i++)
        sum += a[i];
    // CHECK: [[@LINE+2]]:{{.*}} warning: {{.*}} writes 'total'
    cilk_for (int *p = a; p < end; p++)
        total += unknown(*p);
    int j;
    // CHECK: [[@LINE+3]]:{{.*}} warning: {{.*}} writes 'j'
    // CHECK: [[@LINE+1]]:{{.*}} note: declare it inside this loop
    cilk_for (int i = n - 1; i >= m; i--)
        for (j = 0; j < m; j++)
            a[i * m + j] = 0;
    // CHECK: [[@LINE+4]]:{{.*}} warning: {{.*}} writes the same place through 'a'
    cilk_for (int i = 0; i < n / 64; i++)
        for (int k = 0; k < m; k++) {
            int value = end[i] ? end[k] : 0;
            a[m] += value;
        }
    Pair pair = {0};
    // CHECK: [[@LINE+3]]:{{.*}} warning: {{.*}} writes the same part of 'pair'
    cilk_for (int i = 0; i < 1; i++)
        cilk_for (int k = 0; k < 2; k++)
            pair.first++;
    // CHECK: [[@LINE+4]]:{{.*}} warning: {{.*}} writes 'sum'
    cilk_for (int i = 0; i < n; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
        sum++;
    }
    return sum + pair.first;
}

long guarded_loops(int n, int *a, void (*lock)(int))
{
    long sum = 0, cilk_reducer(zero, add) reduced = 0, slots[64] = {0};
    static long cilk_reducer(zero, add) kept;
    _Atomic long counted = 0;
    atomic_flag flag = ATOMIC_FLAG_INIT;
    cilk_for (int i = 0; i < n; i++) {
        reduced += a[i];
        kept++;
        counted += a[i];
        counted = i;
        slots[__cilkrts_get_worker_number()]++;
    }
    cilk_for (int i = 0; i < n; i++) {
        pthread_mutex_lock(&mutex);
        sum += a[i];
        pthread_mutex_unlock(&mutex);
    }
    cilk_for (int i = 0; i < n; i++) {
        enter();
        for (int k = 0; k < n; k++)
            sum += a[k];
        leave();
    }
    cilk_for (int i = 0; i < n; i++) {
        lock(1);
        sum++;
        lock(0);
    }
    cilk_for (int i = 0; i < n; i++) {
        while (atomic_flag_test_and_set(&flag))
            continue;
        sum++;
        atomic_flag_clear(&flag);
    }
    static volatile int turn;
    cilk_for (int i = 0; i < n; i++) {
        while (turn != i)
            continue;
        sum++;
        turn = i + 1;
    }
    return sum + reduced + counted;
}

static void unlock(pthread_mutex_t **held) { pthread_mutex_unlock(*held); }

void hidden_guards(int n)
{
    static _Thread_local int own;
    cilk_for (int i = 0; i < n; i++)
        own++;
    cilk_for (int i = 0; i < n; i++) {
        __attribute__((cleanup(unlock))) pthread_mutex_t *held = &mutex;
        pthread_mutex_lock(held);
        total++;
    }
}

long single_writers(int n, int *a)
{
    long found = 0;
    cilk_for (int i = 0; i < n; i++) {
        int own[2] = {0};
        own[a[i] & 1] = unknown(i);
        a[i] = own[0];
        if (i == n / 2)
            found = i;
        if (n == 1)
            total = i;
    }
    cilk_for (int i = 0; i < n; i++) {
        if (a[i] != 7)
            continue;
        found = i;
    }
    cilk_for (int i = 0; i < n; i++)
        for (int k = i; k < 1; k++)
            found++;
    int one = 1;
    cilk_for (int i = 0; i < one; i++)
        found++;
    cilk_for (int i = n; i <= n; i++)
        found++;
    cilk_for (int *p = a; p != a + 1; p++)
        found++;
    cilk_for (int i = 0; i < n; i += n)
        found++;
    return found;
}

int early_reads(int n, int *a)
{
    // CHECK: [[@LINE+4]]:{{.*}} warning: 'x' is read before the sync that waits for its value [-Wrace]
    // CHECK: [[@LINE+1]]:{{.*}} note: put a cilk_sync between this spawn and the read
    int x = cilk_spawn early_reads(n - 1, a);
    for (int i = 0; i < n; i++)
        a[i] = x;
    Pair pair;
    pair.first = cilk_spawn unknown(n);
    total = cilk_spawn unknown(n);
    // CHECK: [[@LINE+1]]:{{.*}} warning: 'pair' is read
    if (pair.first)
        n++;
    // CHECK: [[@LINE+1]]:{{.*}} warning: 'total' is read
    return n + (int)total;
}

int timely_reads(int n, int *a)
{
    int x = 0, y = 0;
    if (n > 9)
        x = cilk_spawn unknown(n);
    if (n > 9)
        cilk_sync;
    a[0] = x;
    for (int i = 0; i < n; i++) {
        y = cilk_spawn unknown(y);
        cilk_for (int k = 0; k < n; k++)
            a[k] = sizeof y;
        cilk_sync;
    }
    x = cilk_spawn unknown(n);
    for (int i = 0; i < n; i++) {
        if (i)
            a[i] = x;
        cilk_sync;
    }
    Pair pair = {0};
    int results[2] = {0};
    cilk_scope {
        pair.first = cilk_spawn unknown(n);
        results[0] = cilk_spawn unknown(pair.second);
        a[0] = results[n | 1];
    }
    return pair.first + results[0];
}
