/* Runs a benchmark several times in one process, and prints its answer and its best time as JSON.
   The first run also opens the device and builds the kernel, so it is reported apart. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Set by a program whose floats may be grouped differently in each run. */
static int answer_may_vary;

static inline double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static inline void *resize(void *block, size_t size)
{
    if (!(block = realloc(block, size))) {
        perror("realloc");
        exit(1);
    }
    return block;
}

/* Makes an answer of a floating-point number. */
static inline unsigned long bits_of(double value)
{
    unsigned long bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Makes an answer of an array, in which every bit and its place count. */
static inline unsigned long hash_of(const void *array, size_t size)
{
    unsigned long hash = 0;

    for (size_t at = 0; at < size; at += sizeof hash) {
        unsigned long word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const char *)array + at, sizeof word);
        else
            memcpy(&word, (const char *)array + at, size - at);
        hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15ul;
    }
    return hash;
}

/* Usage: PROGRAM SIZE [WARM_RUNS [BUDGET_MS]]. Warm runs end early once they have used the budget.
   Only `run` is timed. The answer is its result plus that of `digest`, which sums up what it left
   in memory. `prepare` and `digest` may be null. */
static inline int measure_in_place(int argc, char **argv, void (*prepare)(int size),
                                   unsigned long (*run)(int size),
                                   unsigned long (*digest)(int size))
{
    int size = argc > 1 ? atoi(argv[1]) : 0, warm_runs = argc > 2 ? atoi(argv[2]) : 4;
    int runs = 0, best_run = 0;
    unsigned long answer = 0;
    double budget = argc > 3 ? atof(argv[3]) : 1e9, first = 0, best = 0, first_end = 0;

    if (size <= 0 || warm_runs < 0) {
        fprintf(stderr, "usage: %s SIZE [WARM_RUNS [BUDGET_MS]]\n", argv[0]);
        return 2;
    }
    for (; runs <= warm_runs && (runs < 2 || now_ms() - first_end < budget); runs++) {
        if (prepare)
            prepare(size);
        double start = now_ms();
        unsigned long result = run(size);
        double elapsed = now_ms() - start;
        if (digest)
            result += digest(size);
        if (runs == 0) {
            first = elapsed;
            first_end = now_ms();
        } else if (result != answer && !answer_may_vary) {
            fprintf(stderr, "run %d gave %lu, not %lu\n", runs, result, answer);
            return 1;
        }
        answer = result;
        if (runs <= 1 || elapsed < best) {
            best = elapsed;
            best_run = runs;
        }
    }
    printf("{\"answer\": %lu, \"first_ms\": %.6f, \"best_ms\": %.6f, ", answer, first, best);
    printf("\"runs\": %d, \"best_run\": %d}\n", runs, best_run);
    return 0;
}

static inline int measure(int argc, char **argv, void (*prepare)(int size),
                          unsigned long (*run)(int size))
{
    return measure_in_place(argc, argv, prepare, run, NULL);
}
