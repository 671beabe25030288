/* Runs a benchmark several times in one process and prints its answer and its best time. The
   first run also opens the device and builds the kernel, so it is reported apart. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

/* Usage: PROGRAM SIZE [WARM_RUNS]. `prepare` may be null, and is not timed. */
static int measure(int argc, char **argv, void (*prepare)(int size), unsigned long (*run)(int size))
{
    int size = argc > 1 ? atoi(argv[1]) : 0, warm_runs = argc > 2 ? atoi(argv[2]) : 4;
    unsigned long answer = 0;
    double first = 0, best = 0;

    if (size <= 0) {
        fprintf(stderr, "usage: %s SIZE [WARM_RUNS]\n", argv[0]);
        return 2;
    }
    for (int i = 0; i <= warm_runs; i++) {
        if (prepare)
            prepare(size);
        double start = now_ms();
        unsigned long result = run(size);
        double elapsed = now_ms() - start;
        if (i > 0 && result != answer) {
            fprintf(stderr, "run %d gave %lu, not %lu\n", i, result, answer);
            return 1;
        }
        answer = result;
        first = i == 0 ? elapsed : first;
        best = i <= 1 || elapsed < best ? elapsed : best;
    }
    printf("{\"answer\": %lu, \"first_ms\": %.6f, \"best_ms\": %.6f}\n", answer, first, best);
    return 0;
}
