// A job that starts on the host moves to the device with its progress, at any point.
// RUN: %clunkcc -O2 -Wall -Wextra -Wconversion -Werror %s -o %t
// RUN: %clunkcc -O2 --serial %s -o %t.serial && %t.serial > %t.expected
// RUN: %clunkcc -Wall -Wextra -Werror --host-cc=%clang -c %s -o %t.o
// DEFINE: %{moved} = %unoptimised CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_STATS=%t.json
// RUN: %{moved} CLUNK_MOVE=1 %t | diff %t.expected -
// RUN: %{moved} CLUNK_MOVE=5 %t | diff %t.expected -
// RUN: %{moved} CLUNK_MOVE=40 %t | diff %t.expected -
// RUN: %unoptimised CLUNK_DEVICE=cpu CLUNK_MOVE=3 %t | diff %t.expected -
//
// A sanitizer takes no offence.
// RUN: %clunkcc -O1 -fsanitize=address %s -o %t.checked
// RUN: %{moved} ASAN_OPTIONS=detect_leaks=0 CLUNK_MOVE=5 %t.checked | diff %t.expected -
//
// One without effects starts again, as a single job, though not under a sanitizer.
// RUN: %{moved} CLUNK_MOVE=40 %t pure
// RUN: %if !sanitized %{ FileCheck %s --check-prefix=PURE < %t.json %}
// PURE: "launches": {{[1-9].*}} "jobs": 2, "host_jobs": 1,
//
// Left to itself, a small program opens no device.
// RUN: env CLUNK_TRACE=%t.trace CLUNK_STATS=%t.json %t | diff %t.expected -
// RUN: FileCheck %s --check-prefix=SMALL < %t.json
// SMALL: "device": "host", "launches": 0,
// RUN: not grep open %t.trace
//
// A streak of tiny jobs stays on one thread, and ends with one that is not tiny.
// RUN: %t.serial streak > %t.streak && %t streak | diff %t.streak -
//
// Nor does a busy one mind a fork or its end while the device is opening. What the driver's
// threads hold at that moment looks leaked.
// RUN: env LSAN_OPTIONS=detect_leaks=0 POCL_KERNEL_CACHE=0 %t busy | FileCheck %s --check-prefix=BUSY
// BUSY: child ended with 7
//
// RUN: env CLUNK_MOVE=soon not %t 2>&1 | FileCheck %s --check-prefix=MALFORMED
// MALFORMED: clunk: error: CLUNK_MOVE is 'soon'
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { COUNT = 120 };

static unsigned cells[COUNT];

static void report(const char *name)
{
    unsigned hash = 0;
    for (int i = 0; i < COUNT; i++)
        hash = hash * 31 + cells[i];
    printf("%s %u\n", name, hash);
}

static void fill(int *board, int n) { board[n % 4] = n; }

// Writes only to locals.
static long paths(const int *parent, int n)
{
    int board[4] = {0};
    if (parent)
        memcpy(board, parent, sizeof board);
    fill(board, n);
    if (n < 2)
        return board[2] + board[3];
    long first = cilk_spawn paths(board, n - 1);
    long second = paths(board, n - 2);
    cilk_sync;
    return 3 * first - second;
}

// Shows in `cells` if anything runs twice or not at all, and writes to its callers' locals.
static void visit(int low, int high, unsigned *sum)
{
    unsigned left = 0, right = 0;
    cells[low] += (unsigned)high;
    if (high - low > 1) {
        visit(low, (low + high) / 2, &left);
        cilk_spawn visit((low + high) / 2, high, &right);
        if (low == COUNT / 2)
            printf("half way\n");
        cilk_sync;
    }
    *sum += 3 * left + right + 1;
}

static unsigned leaf(int i) { return cells[i] = cells[i] * 3 + 1; }

void one(void *view) { *(unsigned *)view = 1; }
void multiply(void *left, void *right) { *(unsigned *)left *= *(unsigned *)right; }

static void loops(int count)
{
    unsigned cilk_reducer(one, multiply) product = 1;
    int outer;
    cells[0] = 0;
    cilk_for (int i = (int)cells[0], end = count; i < end; i++) {
        if (i % 3 == 1)
            continue;
        product *= 2 * ++cells[i] + 1;
    }
    cilk_for (outer = count - 1; outer >= 3; outer -= 2)
        cells[outer] *= 5;
    cilk_for (unsigned *at = cells + count; cells != at; at -= 3)
        at[-1] += 7;
    printf("%u %d\n", product, outer);
}

static void mixed(void)
{
    unsigned results[COUNT / 2], sum = 0;
    long first = cilk_spawn paths(NULL, 4);
    for (int i = 0; i < COUNT / 2; i++)
        results[i] = cilk_spawn leaf(COUNT / 2 + i);
    cilk_spawn visit(0, COUNT / 2 - 1, &sum);
    cilk_sync;
    printf("%ld %u %u %u\n", first, results[0], results[COUNT / 2 - 1], sum);
}

static void streak(void)
{
    unsigned sum = 0;
    for (int i = 1; i <= 1000; i++) {
        int count = i % 200 ? 4 : COUNT;
        sum += (unsigned)paths(NULL, i % 200 ? 2 : 18);
        cilk_spawn visit(0, count / 4, &sum);
        cilk_sync;
        cilk_for (int k = 0; k < count; k++)
            cells[k] += sum;
    }
    report("streak");
}

static void keep_busy(void)
{
    int status = 0;
    while (clock() < CLOCKS_PER_SEC / 2)
        cells[0] += (unsigned)paths(NULL, 26);
    if (fork() == 0)
        exit(paths(NULL, 26) != 0 ? 7 : 1);
    wait(&status);
    printf("child ended with %d\n", WEXITSTATUS(status));
}

int main(int argc, char **argv)
{
    unsigned sum = 0;
    if (argc > 1 && strcmp(argv[1], "busy") == 0)
        keep_busy();
    if (argc > 1 && strcmp(argv[1], "streak") == 0)
        streak();
    printf("%ld\n", paths(NULL, 12));
    if (argc > 1)
        return 0;
    visit(0, COUNT, &sum);
    printf("%u\n", sum);
    report("recursion");
    loops(COUNT);
    loops(0);
    report("loops");
    mixed();
    report("spawns");
    return 0;
}
