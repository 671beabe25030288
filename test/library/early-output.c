// A line that a task flushes appears while its job runs, and only once. These jobs never end, so
// each is killed when its reader has had the lines.
// RUN: %clunkcc -O2 -Werror %s -o %t
// DEFINE: %{first} = sh -c 'rm -f %t.pipe; mkfifo %t.pipe; %t $1 >%t.pipe 2>&1 & head -n $2 %t.pipe; kill $!' -
// RUN: env CLUNK_DEVICE=cpu %{first} search 1 | FileCheck %s
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %{first} search 1 | FileCheck %s
// RUN: env CLUNK_DEVICE=cpu %{first} loop 1 | FileCheck %s
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %{first} loop 1 | FileCheck %s
// CHECK-NOT: warning
// CHECK: found 7
//
// A job that the host may yet have to take over goes there before it has shown anything.
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %{first} heap 2 | FileCheck %s --check-prefix=HEAP
// HEAP: warning: {{.*}} a task has flushed output
// HEAP-NEXT: found 7
//
// One that starts again on the device, here for a larger pool, does not repeat itself.
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t again | FileCheck %s --check-prefix=AGAIN
// AGAIN-COUNT-2: same
// AGAIN-NEXT: end 1
//
// Nor does one that the threads take over because its pool may not grow.
// RUN: env CLUNK_DEVICE=cpu CLUNK_MAX_MEMORY=20M %t again | FileCheck %s --check-prefix=AGAIN
// RUN: env CLUNK_DEVICE=cpu CLUNK_MAX_MEMORY=20M CLUNK_MEMORY=copy %t again | FileCheck %s --check-prefix=AGAIN
//
// With shared memory, what has been printed takes no more room.
// RUN: env CLUNK_DEVICE=cpu CLUNK_TUNE=width=4 %t many 2>%t.log | wc -c | FileCheck %s --check-prefix=MANY
// RUN: FileCheck %s --check-prefix=ROOM --implicit-check-not=warning < %t.log
// MANY: 3000001
// ROOM: grew by less than 64 MiB: 1
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static void report(unsigned long number)
{
    printf("found %lu\n", number);
    fflush(stdout);
}

static void search(unsigned long low, unsigned long high)
{
    if (high - low > 1) {
        cilk_spawn search(low, low + (high - low) / 2);
        search(low + (high - low) / 2, high);
    } else if (low == 7) {
        report(low);
    }
}

static unsigned long stir(unsigned long state, unsigned long steps)
{
    while (steps--)
        state = state * state + 1 + (state >> 7);
    return state;
}

static unsigned long grind(unsigned long state, unsigned long steps)
{
    for (int i = 0; i < 1000; i++)
        for (int k = 0; k < 3; k++)
            state = stir(state, steps) ^ stir(k, 3);
    return state;
}

unsigned long results[2];
void *blocks[2];

// Returns the most memory that the process has had, in KiB.
static long print_dots(int count)
{
    cilk_for (int i = 0; i < count; i++)
        putchar('.');
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(int count, char **words)
{
    char how = words[count - 1][0];
    if (how == 's')
        search(0, 1ul << 60);
    cilk_for (int i = 0; i < (how == 'l'); i++) {
        report(7);
        results[i] = grind(i, 1ul << 50);
    }
    cilk_for (int i = 0; i < (how == 'h'); i++) {
        blocks[i] = malloc(1);
        report(7);
        results[i] = grind(i, 1ul << 50);
    }
    cilk_for (int i = 0; i < (how == 'a'); i++) {
        puts("same");
        fflush(stdout);
        results[i] = grind(i, 5000);
        char scratch[(40 << 20) + i];
        scratch[results[i] % 1000] = 1;
        puts("same");
        printf("end %d\n", scratch[results[i] % 1000]);
    }
    if (how == 'm') {
        long before = print_dots(1), after = print_dots(3000000);
        fprintf(stderr, "grew by less than 64 MiB: %d\n", after - before < 64 << 10);
    }
}
