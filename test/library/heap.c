// Blocks pass between tasks and the host in both directions, over many jobs.
// RUN: %compare %s | FileCheck %s
// CHECK: 0 misaligned
#include <cilk/cilk.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 200 };

typedef struct {
    int *numbers, count;
    char *name;
    void *aligned;
    int is_misaligned;
} Row;

static void step(Row *row, int i, int round)
{
    for (int k = 0; k < i % 7; k++) {
        row->numbers = realloc(row->numbers, (size_t)(row->count + 1) * sizeof(int));
        row->numbers[row->count++] = round * 1000 + k;
    }
    char *name = round % 2 ? strdup(row->name) : strndup(row->name, 30 - (size_t)round / 2);
    free(row->name);
    row->name = name;

    size_t alignment = (size_t)8 << (i + round) % 11;
    free(row->aligned);
    if (i % 2)
        row->aligned = aligned_alloc(alignment, alignment);
    else
        row->is_misaligned |= posix_memalign(&row->aligned, alignment, (size_t)i + 1);
    row->is_misaligned |= (uintptr_t)row->aligned % alignment != 0;
    memset(row->aligned, 0xff, i % 2 ? alignment : (size_t)i + 1);

    long *zeros = calloc((size_t)i + 1, sizeof *zeros);
    row->numbers[0] += (int)zeros[i];
    zeros[i] = 1;
    free(zeros);
    free(NULL);
}

int main(int count, char **words)
{
    static Row rows[COUNT];
    for (int i = 0; i < COUNT; i++) {
        // One is large enough to have a mapping of its own.
        int length = i == 5 ? 100000 : 1;
        rows[i] = (Row){calloc((size_t)length, sizeof(int)), length,
                        strdup("a name that is longer than thirty characters")};
        rows[i].numbers[length - 1] = i;
    }
    for (int round = 0; round < 40; round++) {
        cilk_for (int i = round % 3; i < COUNT; i += 1 + round % 4)
            step(&rows[i], i, round);
        Row *row = &rows[round * 3];
        row->numbers = realloc(row->numbers, (size_t)(row->count + 50) * sizeof(int));
    }

    void *refused[2];
    size_t huge = SIZE_MAX / (size_t)count;
    cilk_for (int i = 0; i < 2; i++)
        refused[i] = i ? malloc(huge) : calloc(huge / 2, 4);
    printf("%p %p\n", refused[0], refused[1]);

    unsigned hash = 0, misaligned = 0;
    for (Row *row = rows; row < rows + COUNT; row++) {
        for (int k = 0; k < row->count; k++)
            hash = hash * 31 + (unsigned)row->numbers[k];
        hash = hash * 31 + (unsigned)strlen(row->name);
        misaligned += (unsigned)row->is_misaligned;
        free(row->numbers);
        free(row->name);
        free(row->aligned);
    }
    printf("%08x %s, %u misaligned\n", hash, words[count] ? "?" : "done", misaligned);
}
