// None of this is a race, and the program prints what its elision does.
// RUN: %clunkcc --serial -O1 %s -o %t && %t >%t.good
// DEFINE: %{warnings} = -Wall -Wextra -Wshadow -Werror
// DEFINE: %{check} = %s %{warnings} -fsanitize=cilk -o %t && %t >%t.out 2>&1 && diff %t.good %t.out
// RUN: %clunkcc -O2 %{check}
// The runtime, which CMake and pkg-config name, must not displace the detector's malloc.
// RUN: %clunkcc -O0 -Wl,-u,malloc -lclunk %{check}
// RUN: %clunkcc --host-cc=%clang -O2 %{check}
#include <cilk/cilk.h>
#include <cilk/cilksan.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100 };
static long results[COUNT];

static void show(const char *what)
{
    long sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += results[i];
    printf("%s %ld\n", what, sum);
}

__attribute__((noinline)) static long fill(long *words, int count, long value)
{
    for (int i = 0; i < count; i++)
        words[i] = value;
    return words[count - 1];
}

static long inlined(long value)
{
    long words[4];
    return fill(words, 4, value) + fill((long[2]){0}, 2, value);
}

static long nested(int depth)
{
    long left, right, own[depth + 1];
    if (depth == 0)
        return inlined(1);
    left = cilk_spawn nested(depth - 1);
    cilk_spawn fill(own, depth, 1);
    right = nested(depth - 1);
    cilk_sync;
    return left + right + own[0];
}

static void reuse_memory(void)
{
    cilk_for (int i = 0; i < COUNT; i++) {
        long own[3], varying[i + 1], *block = malloc(64);
        char *text = strdup("some text");
        results[i] = fill(own, 3, i) + fill(varying, i + 1, i) + fill(block, 8, i) + inlined(i);
        cilk_spawn fill(own, 3, ++*text);
        results[i] += nested(3);
        free(realloc(block, 1000));
        free(text);
        cilk_sync;
    }
    show("reused");
}

// Each conversion keeps to its own bytes.
static void formats(void)
{
    char letters[COUNT], lines[COUNT][24];
    short halves[COUNT];
    float floats[COUNT];
    int unreached = 0;
    cilk_for (int i = COUNT - 1; i >= 0; i--) {
        sscanf("a 2 3.5 x", "%c %hd %f %d", &letters[i], &halves[i], &floats[i], &unreached);
        int length = snprintf(lines[i], 8, "%.1s%.*s", &letters[i], 1, &letters[i]);
        snprintf(lines[i] + length, 16, "%2$.*1$s %3$d", 1, &letters[i], halves[i]);
    }
    printf("%s %g\n", lines[0], floats[0]);
}

static void neighbours(void)
{
    char bytes[COUNT], triples[COUNT][3];
    cilk_for (int i = 0; i < COUNT; i++) {
        bytes[i] = (char)i;
        memset(triples[i], i, 3);
    }
    printf("%d %d\n", bytes[COUNT - 1], triples[COUNT - 1][2]);
}

static void control_variables(void)
{
    int i, j;
    cilk_for (i = 0; i < 10; i++)
        cilk_for (j = 0; j < 10; j++)
            cilk_spawn {
                results[10 * i + j] = i * j;
            }
    cilk_for (int k = 0; k < COUNT; k++)
        results[k] += !memcmp(&k, &i, sizeof k);
    printf("%d %d\n", i, j);
    show("controls");
}

typedef struct {
    long *items;
    int count;
} Vector;

static void make_empty(void *view)
{
    *(Vector *)view = (Vector){0};
}

static void push(Vector *vector, long item)
{
    vector->items = realloc(vector->items, (vector->count + 1) * sizeof item);
    vector->items[vector->count++] = item;
}

static void append(void *left, void *right)
{
    Vector *tail = right;
    for (int i = 0; i < tail->count; i++)
        push(left, tail->items[i]);
    free(tail->items);
}

static void zero(void *view)
{
    *(long *)view = 0;
}

static void add(void *left, void *right)
{
    *(long *)left += *(long *)right;
}

static long cilk_reducer(zero, add) bins[4];

static void reducers(void)
{
    Vector cilk_reducer(make_empty, append) vector = {0};
    long cilk_reducer(zero, add) sum = 0;
    cilk_for (int i = 0; i < COUNT; i++) {
        Vector *view = &vector;
        sum += i;
        bins[i % 4]++;
        push(view, i);
    }
    printf("%ld %ld %ld\n", sum, bins[1], vector.items[COUNT - 1]);
}

static void no_text(void *view)
{
    *(char **)view = calloc(COUNT + 1, 1);
}

static void join_text(void *left, void *right)
{
    strcat(*(char **)left, *(char **)right);
    free(*(char **)right);
}

static void buffers_behind_views(void)
{
    static char fixed[COUNT + 1];
    char local[COUNT + 1] = "";
    char *cilk_reducer(no_text, join_text) first = fixed;
    char *cilk_reducer(no_text, join_text) second = local;
    cilk_for (int i = 0; i < COUNT; i++) {
        strcat(first, "a");
        strcat(second, "b");
    }
    printf("%s %s\n", fixed, local);
}

static int initialised;

static void initialise(void)
{
    initialised = 5;
}

static void other_exclusion(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sem_t semaphore;
    sem_init(&semaphore, 0, 1);
    int waited = 0, printed = 0;
    cilk_for (int i = 0; i < COUNT; i++) {
        pthread_once(&once, initialise);
        sem_wait(&semaphore);
        waited += initialised;
        sem_post(&semaphore);
        flockfile(stdout);
        printed++;
        funlockfile(stdout);
    }
    printf("%d %d\n", waited, printed);
}

static void exclusion(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static volatile int spin;
    static __thread int own;
    Cilksan_fake_mutex fake;
    atomic_int atomic = 0;
    int locked = 0, spun = 0, faked = 0, unchecked = 0, claimed = -1;
    __cilksan_register_lock_explicit(&fake);
    cilk_for (int i = 0; i < COUNT; i++) {
        atomic++;
        own = errno = i;
        pthread_mutex_lock(&mutex);
        locked++;
        pthread_mutex_unlock(&mutex);
        while (spin || __sync_lock_test_and_set(&spin, 1))
            continue;
        spun++;
        __sync_lock_release(&spin);
        if (claimed < 0)
            __sync_bool_compare_and_swap(&claimed, -1, 1);
        __cilksan_acquire_lock(&fake);
        faked = 1;
        __cilksan_release_lock(&fake);
        __cilksan_disable_checking();
        unchecked = 1;
        __cilksan_enable_checking();
    }
    __cilksan_unregister_lock_explicit(&fake);
    printf("%d %d %d %d %d %d %d\n", atomic, own, locked, spun, claimed, faked, unchecked);
}

static volatile sig_atomic_t is_signalled;

static void handle(int number)
{
    is_signalled = number;
}

static void signals(void)
{
    signal(SIGUSR1, handle);
    cilk_for (int i = 0; i < COUNT; i++)
        results[i] = i == 50 ? raise(SIGUSR1) : is_signalled;
    printf("%d\n", signal(SIGUSR1, SIG_DFL) == handle);
    show("signalled");
}

static jmp_buf buffer;

static void search(void)
{
    cilk_for (int i = 0; i < COUNT; i++) {
        results[i] = 7;
        if (i == 50)
            longjmp(buffer, 1);
    }
}

static void *run_thread(void *sum)
{
    *(long *)sum = nested(8);
    return NULL;
}

static void threads(void)
{
    pthread_t started[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&started[i], NULL, run_thread, &results[i]);
    run_thread(&results[3]);
    for (int i = 0; i < 3; i++)
        pthread_join(started[i], NULL);
    show("threads");
}

static void show_at_exit(void)
{
    show("at exit");
}

int main(void)
{
    reuse_memory();
    neighbours();
    formats();
    control_variables();
    reducers();
    buffers_behind_views();
    exclusion();
    other_exclusion();
    signals();
    threads();
    if (!setjmp(buffer))
        search();
    show("jumped");
    atexit(show_at_exit);
    cilk_for (int i = 0; i < COUNT; i++) {
        results[i] = 1;
        if (i == 70)
            exit(0);
    }
    return 1;
}
