// Tasks print through the host. The prints here are in series, so their order is the serial one.
// RUN: %compare %s | FileCheck %s
// CHECK: [   42|42   |00042|+42|2a|052|-7|18446744073709551615|-1|200]
// CHECK: depth 3: <x> done
// CHECK: 3000 lines
#include <cilk/cilk.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void say(FILE *stream, int depth, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stream, "depth %d: ", depth);
    vfprintf(stream, format, arguments);
    va_end(arguments);
}

static void conversions(int depth, const char *name)
{
    char unterminated[3] = {'a', 'b', 'c'}, changing[8];
    printf("[%5d|%-5d|%05d|%+d|%x|%#o|%ld|%zu|%hhd|%hhu]\n", 42, 42, 42, 42, 42, 42, -7L,
           (size_t)-1, 255, 200);
    printf("%f %.3e %g %a %10.2f%% %c%c\n", 1.0 / 3, 12345.678, 1e-7f, 0.1, 99.5, 'o', 'k');
    printf("[%*d|%*d|%.*f|%.*f|%*.*s|%.3s|%.0s|%s]\n", 6, 1, -6, 2, 0, 2.5, -1, 2.5, 5, 2, name,
           unterminated, name, "");
    printf("%p %.*d|\n", (void *)0, 0, 0);
    strcpy(changing, "before");
    puts(changing);
    printf("%s\n", changing);
    strcpy(changing, "after");
    fputs(changing, stdout);
    putchar('!');
    putc(' ', stdout);
    fwrite("a\0b" + 2, 1, 1, stdout);
    fputc('\n', stdout);
    fflush(stdout);
    depth == 1 || printf("or %d\n", depth);
    depth == 2 ? printf("yes\n") : printf("no\n");
    say(stdout, depth, depth % 2 ? "<%s> done\n" : "%s\n", "x");
}

static void descend(int depth, const char *name)
{
    if (depth == 0)
        return;
    cilk_spawn descend(depth - 1, name);
    cilk_sync;
    conversions(depth, name);
}

int main(void)
{
    puts("first");
    descend(3, "name");

    FILE *log = tmpfile();
    cilk_for (int i = 0; i < 3000; i++)
        fprintf(log, "%d %s %d\n", i, "squared is", i * i);
    rewind(log);
    int lines = 0, sum = 0;
    for (int i, square; fscanf(log, "%d squared is %d\n", &i, &square) == 2 && square == i * i;)
        lines++, sum += i;
    printf("%d lines, sum %d\n", lines, sum);
}
