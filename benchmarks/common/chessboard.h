/* Queens on a board that is an array: board[row] is the column of that row's queen. */
#pragma once

static int is_safe(const char *board, int row, int column)
{
    for (int above = 0; above < row; above++) {
        int offset = board[above] - column;
        if (offset == 0 || offset == row - above || offset == above - row)
            return 0;
    }
    return 1;
}
