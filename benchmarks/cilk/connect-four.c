/* Negamax over the whole game tree of Connect Four, SIZE moves deep. */
#include "../common/connect-four.h"
#include "../timing.h"
#include <cilk/cilk.h>

static struct verdict search(struct board board, int depth)
{
    struct verdict replies[COLUMNS];
    int count = 0;

    if (depth == 0 || board.score == -WIN)
        return (struct verdict){board.score, 1};
    for (int x = 0; x < COLUMNS; x++) {
        if (board.height[x] == ROWS)
            continue;
        struct board next = board;
        play(&next, x);
        replies[count++] = cilk_spawn search(next, depth - 1);
    }
    cilk_sync;
    return best_of(replies, count);
}

static unsigned long run(int depth)
{
    return answer_of(search((struct board){.player = 1}, depth));
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
