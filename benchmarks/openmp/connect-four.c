#include "../common/connect-four.h"
#include "tasks.h"

static struct verdict search(const struct board *board, int depth, int levels)
{
    struct verdict replies[COLUMNS], *reply = replies;

    if (depth == 0 || board->score == -WIN)
        return (struct verdict){board->score, 1};
    for (int x = 0; x < COLUMNS; x++) {
        if (board->height[x] < ROWS) {
            struct board next = *board;
            play(&next, x);
            if (levels == 0) {
                *reply = search(&next, depth - 1, 0);
            } else {
#pragma omp task
                *reply = search(&next, depth - 1, levels - 1);
            }
            reply++;
        }
    }
    if (levels > 0) {
#pragma omp taskwait
    }
    return best_of(replies, reply - replies);
}

static unsigned long run(int depth)
{
    WITH_THREADS total = answer_of(search(&(struct board){.player = 1}, depth, cut_off()));
    return total;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
