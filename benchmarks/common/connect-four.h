/* The rules of Connect Four, and a simple evaluation. */
#pragma once

enum { COLUMNS = 7, ROWS = 6, WIN = 1000000 };

struct board {
    signed char cell[COLUMNS][ROWS]; /* 1 or -1 for a player's piece, or 0. */
    signed char height[COLUMNS];
    signed char player; /* Who moves next. */
    int score;          /* As that player sees it. */
};

struct verdict {
    int score;
    unsigned positions; /* How many were looked at. */
};

/* The pieces like that at (x, y) that follow it in one direction. */
static int streak(const struct board *board, int x, int y, int dx, int dy)
{
    int player = board->cell[x][y], length = 0;

    for (x += dx, y += dy; x >= 0 && x < COLUMNS && y >= 0 && y < ROWS; x += dx, y += dy) {
        if (board->cell[x][y] != player)
            break;
        length++;
    }
    return length;
}

static void play(struct board *board, int x)
{
    static const int directions[4][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
    int y = board->height[x]++, gain = 0, has_won = 0;

    board->cell[x][y] = board->player;
    for (int i = 0; i < 4; i++) {
        int dx = directions[i][0], dy = directions[i][1];
        int line = 1 + streak(board, x, y, dx, dy) + streak(board, x, y, -dx, -dy);
        gain += line * line;
        has_won |= line >= 4;
    }
    board->player = -board->player;
    board->score = has_won ? -WIN : -(board->score + gain);
}

/* The verdict on a position, given those on what its moves lead to. A full board is a draw. */
static struct verdict best_of(const struct verdict *replies, int count)
{
    struct verdict best = {count ? -WIN : 0, 1};

    for (int i = 0; i < count; i++) {
        if (-replies[i].score > best.score)
            best.score = -replies[i].score;
        best.positions += replies[i].positions;
    }
    return best;
}

static unsigned long answer_of(struct verdict verdict)
{
    return (unsigned long)verdict.positions << 32 | (unsigned)verdict.score;
}
