// Only the host knows whether a write has failed, and what a stream in memory or a conversion of the
// program's own does.
// RUN: %clunkcc -O2 -Wno-format -Wno-serial-spawns %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BUILD --implicit-check-not=warning:
// RUN: env CLUNK_DEVICE=cpu %t 2>&1 | FileCheck %s
#include <cilk/cilk.h>
#include <printf.h>
#include <stdio.h>
#include <string.h>

// BUILD: :[[@LINE+1]]:{{.*}} warning: 'count_failures' runs only on the host
static int count_failures(int depth, FILE *stream)
{
    if (depth == 0)
        return (fputs("text", stream) == EOF) + (fputc('x', stream) == EOF) +
               (fwrite("text", 1, 4, stream) != 4);
    int failures = cilk_spawn count_failures(depth - 1, stream);
    cilk_sync;
    return failures;
}

static char buffer[16];
static size_t length;

static void write_and_measure(int depth, FILE *stream)
{
    if (depth > 0) {
        cilk_spawn write_and_measure(depth - 1, stream);
        return;
    }
    fputs("text", stream);
    fflush(stream);
    length = strlen(buffer);
}

static void print_number(int depth)
{
    if (depth > 0)
        cilk_spawn print_number(depth - 1);
    else
        printf("%Y, ", 7);
}

static int print_angled(FILE *stream, const struct printf_info *how, const void *const *values)
{
    return how->spec == 'Y' ? fprintf(stream, "<%d>", *(const int *)values[0]) : -1;
}

static int take_integer(const struct printf_info *how, size_t room, int *types, int *sizes)
{
    if (room)
        types[0] = PA_INT;
    return 1;
}

// CHECK: warning: in 'print_number': tasks may use a conversion
// CHECK: warning: in 'write_and_measure': tasks may flush a stream in memory
// CHECK: <7>, 3 failures, text has 4
int main(void)
{
    int failures = count_failures(2, fopen("/dev/null", "r"));
    register_printf_specifier('Y', print_angled, take_integer);
    print_number(2);
    write_and_measure(2, fmemopen(buffer, sizeof buffer, "w"));
    printf("%d failures, %s has %zu\n", failures, buffer, length);
}
