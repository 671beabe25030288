// The less common corners of C11 and GNU C.
// RUN: %optimised %compare %s
#include <cilk/cilk.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>

#define MIX(value) (hash = hash * 1000003 + (unsigned long)(value))
#define KIND(x) _Generic((x), int: 1, unsigned: 2, double: 3, char *: 4, default: 5)

static int twice(int x) { return 2 * x; }
static long thrice(long x) { return 3 * x; }

static unsigned long selections(int i)
{
    unsigned long hash = 0;
    int first = 1, second = 2;
    char text[2];
    MIX(KIND(i) + 10 * KIND(1u) + 100 * KIND(0.5) + 1000 * KIND(text) + 10000 * KIND(text[0]));
    MIX(_Generic(i++, long: thrice, int: twice)(i));
    _Generic(1L, int: first, long: second) += i ? KIND(KIND(i)) : 7;
    __builtin_choose_expr(sizeof i == 4, first, second)++;
    MIX(__builtin_constant_p(3) + 2 * __builtin_constant_p(sizeof i * 0.5) +
        4 * __builtin_constant_p("text") + 8 * __builtin_constant_p(first++));
    MIX(first * 100 + second);
    MIX(fabs((float)-i) + sqrt(i * i));
    MIX(({ __auto_type half = i / 2; __typeof__(half) rest = i - half; half * rest; }) ?: 9);
    return MIX(strlen(__func__));
}

static double trace(int n, double matrix[n][n])
{
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum += matrix[k][k];
    return sum + sizeof matrix[0] + sizeof(matrix[n - 1]);
}

static unsigned long variable_arrays(int n)
{
    unsigned long hash = 0;
    typedef short Row[n + 1];
    double(*matrix)[n] = malloc(sizeof(double[n][n]));
    for (int k = 0; k < n * n; k++)
        matrix[k / n][k % n] = k;
    MIX(trace(n, matrix));
    free(matrix);
    Row rows[3];
    n++;
    MIX(sizeof(Row) + 100 * sizeof rows + 10000 * sizeof(*rows));
    MIX(sizeof(int[2][n][3]) + 1000 * sizeof(char *[n]) + sizeof(rows[0][0]));
    cilk_for (int k = 0; k < 3; k++) {
        Row copy;
        copy[0] = (short)(sizeof copy + sizeof(Row));
        rows[k][1] = copy[0];
    }
    return MIX(rows[2][1]);
}

typedef struct {
    char letters[11];
} Word;

static double total(const char *kinds, ...)
{
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    double sum = 0;
    for (; *kinds; kinds++)
        sum = 2 * sum + (*kinds == 'i'   ? va_arg(list, int)
                         : *kinds == 'd' ? va_arg(list, double)
                         : *kinds == 'p' ? *va_arg(list, long *)
                                         : va_arg(list, Word).letters[10]);
    sum += va_arg(again, int);
    va_end(again);
    va_end(list);
    return sum;
}

static int first_of(va_list list)
{
    va_list copy;
    va_copy(copy, list);
    int first = va_arg(copy, int);
    va_end(copy);
    return first;
}

// The list is the host's, so these spawns are not sent to the device.
static int twice_the_first(int count, ...)
{
    va_list list;
    va_start(list, count);
    int one = cilk_spawn first_of(list);
    int other = cilk_spawn first_of(list);
    cilk_sync;
    va_end(list);
    return one + other;
}

static unsigned long initializers(int i)
{
    unsigned long hash = 0;
    struct {
        int head;
        union {
            struct { unsigned low : 3, high : 9; };
            float real;
        };
        struct { char name[4]; int cells[2][2]; } inner[2];
    } value = {i, .high = (unsigned)i, .inner[1] = {"ab", 1, 2, 3}, .inner[0].cells[1][0] = 4, 5};
    value.low -= 3;
    MIX(value.head + value.low + value.high + value.inner[1].name[1]);
    MIX(value.inner[1].cells[1][0] * 10 + value.inner[0].cells[1][1]);
    _Alignas(64) char line[3] = "ab";
    struct { char byte; } __attribute__((aligned(32))) block = {1};
    MIX((size_t)line % 64 + (size_t)&block % 32 + line[block.byte]);
    __asm__ volatile("" ::: "memory");
    // Naming another member starts a union afresh.
    union { long all; struct { short a, b, c; }; } twice = {.all = -i, .a = 1, .c = 2};
    MIX(twice.all);
    int ranges[9] = {[1 ... 4] = i, 7, [2] = 6};
    switch (i) {
    case 0 ... 3:
        MIX(ranges[i]);
        __attribute__((fallthrough));
    default:
        MIX(((int[]){3, 1, 4})[i % 3] + ranges[5]);
    }
    return hash;
}

// The field that is stored is the one that says where to store.
static unsigned long bit_fields(int i)
{
    static struct Set { unsigned parent : 24, rank : 8; } forests[12][256];
    struct Set *sets = forests[i];
    sets[i].parent = (unsigned)i;
    sets[sets[i].parent].parent = 0x10280;
    // Its width makes this one an int, which the division converts to unsigned.
    struct { long whole : 32; } number = {-i};
    number.whole /= 2u;
    return sets[i].parent + (unsigned long)number.whole;
}

int main(void)
{
    static unsigned long results[12][4];
    cilk_for (int i = 0; i < 12; i++) {
        long number = i * 3;
        results[i][0] = selections(i);
        results[i][1] = variable_arrays(i + 1);
        results[i][2] = (unsigned long)total("iwdpi", i, (Word){"abcdefghijk"}, 1.5f, &number, 'a');
        results[i][3] = initializers(i) + bit_fields(i);
    }
    for (int i = 0; i < 12; i++)
        printf("%lx %lx %lx %lx\n", results[i][0], results[i][1], results[i][2], results[i][3]);
    printf("%d\n", twice_the_first(1, 21));
}
