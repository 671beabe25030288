#include "../common/chessboard.h"
#include "tasks.h"

/* Returns the solutions found by this task. Below the cut-off, one board serves every child. */
static long queens(int size, int row, char *board, int levels)
{
    long count = 0;

    if (row == size)
        return 1;
    for (int column = 0; column < size; column++) {
        if (!is_safe(board, row, column))
            continue;
        board[row] = column;
        if (levels == 0) {
            count += queens(size, row + 1, board, 0);
            continue;
        }
        char *copy = memcpy(resize(NULL, size), board, row + 1);
#pragma omp task
        {
            add_to_total(queens(size, row + 1, copy, levels - 1));
            free(copy);
        }
    }
    return count;
}

static unsigned long run(int size)
{
    char board[size];

    total = 0;
    WITH_THREADS queens(size, 0, board, cut_off());
    return total;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
