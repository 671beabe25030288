// Every function keeps all three restrictions, each in another spelling.
#include <cilk/cilk.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LEAF(n) ((int)((n) * 2654435761u >> 24) - 100)
#define IS_LEAF(n) ((n) > 300)

static int smaller(int a, int b) { if (a < b) return a; return b; }
static int digits(unsigned n) { int count = 0; while (n) n /= 10, count++; return count; }

static int best = INT_MIN;
static const int weights[4] = {3, 1, 4, 1};

int last_child_is_a_call(unsigned n)
{
    if (IS_LEAF(n)) return LEAF(n);
    int a = cilk_spawn last_child_is_a_call(2 * n);
    int b = last_child_is_a_call(2 * n + 1);
    cilk_sync;
    return a + b;
}

int height(unsigned n)
{
    int a, b;
    if (IS_LEAF(n)) return 0;
    cilk_scope { a = cilk_spawn height(2 * n); b = height(3 * n); }
    return 1 + MAX(a, b);
}

int if_and_temporary(unsigned n)
{
    if (IS_LEAF(n)) return LEAF(n);
    int a = cilk_spawn if_and_temporary(2 * n), b = cilk_spawn if_and_temporary(2 * n + 1);
    cilk_sync;
    int least = a;
    if (b <= least) least = b;
    return least + digits(n);
}

int nested_returns(unsigned n)
{
    if (IS_LEAF(n)) return LEAF(n);
    int a = cilk_spawn nested_returns(3 * n), b = cilk_spawn nested_returns(3 * n + 1);
    int c = cilk_spawn nested_returns(3 * n + 2);
    cilk_sync;
    if (a >= b && a >= c) return a;
    if (b >= c) return b;
    return c;
}

short result_array(unsigned n)
{
    short results[8], most = 0;
    if (IS_LEAF(n)) return (short)LEAF(n);
    for (int i = 0; i < 8; i++) results[i] = cilk_spawn result_array(8 * n + i);
    cilk_sync;
    for (int i = 0; i < 8; i++)
        if (i == 0 || results[i] > most) most = results[i];
    return most;
}

long neighbours(unsigned n)
{
    long total = n;
    if (IS_LEAF(n)) return LEAF(n);
    for (int x = -1; x <= 1; x++)
        for (int y = -1; y <= 1; y++) {
            if (!x && !y) continue;
            unsigned next = 9 * n + 3 * x + y;
            while (next % 7 == 0) next++;
            total += cilk_spawn neighbours(next);
            total += x * x;
        }
    cilk_sync;
    return total;
}

float floats_in_order(unsigned n)
{
    if (IS_LEAF(n)) return LEAF(n) / 7.0f;
    float a = cilk_spawn floats_in_order(3 * n), b = cilk_spawn floats_in_order(3 * n + 1);
    float c = cilk_spawn floats_in_order(3 * n + 2);
    cilk_sync;
    return c + (a + 1e6 / n) + b;
}

double float_maximum(unsigned n)
{
    double most = -INFINITY, results[2];
    if (IS_LEAF(n)) return LEAF(n) / 3.0;
    for (int i = 0; i < 2; i++) results[i] = cilk_spawn float_maximum(2 * n + i);
    cilk_sync;
    for (int i = 0; i < 2; i++) most = fmax(most, results[i]);
    return most + 0.1 * n;
}

int minimax(unsigned n, int is_mine)
{
    if (IS_LEAF(n)) return LEAF(n);
    int a = cilk_spawn minimax(2 * n, !is_mine), b = cilk_spawn minimax(2 * n + 1, !is_mine);
    cilk_sync;
    return is_mine ? MAX(a, b) : smaller(a, b);
}

int one_sync_for_leaves_too(unsigned n)
{
    int a = 0, b = 0;
    if (!IS_LEAF(n)) {
        a = cilk_spawn one_sync_for_leaves_too(2 * n);
        b = cilk_spawn one_sync_for_leaves_too(2 * n + 1);
    }
    cilk_sync;
    return (int)n + a + b + weights[n % 4];
}

int records_best(unsigned n)
{
    if (IS_LEAF(n)) return LEAF(n);
    int a = cilk_spawn records_best(2 * n), b = cilk_spawn records_best(2 * n + 1);
    cilk_sync;
    int most = MAX(a, b);
    if (most > best) best = most;
    return most;
}

void implicit_sync(unsigned n, char *marks)
{
    marks[n] = 1;
    if (IS_LEAF(n)) return;
    if (n % 2) cilk_spawn implicit_sync(2 * n, marks);
    else cilk_spawn implicit_sync(2 * n + 1, marks);
}

int main(void)
{
    char marks[1024] = {0};
    implicit_sync(1, marks);
    for (int i = 0; i < 1024; i++)
        if (marks[i]) printf("%d ", i);
    printf("\n%d %d %d\n", last_child_is_a_call(1), height(1), if_and_temporary(1));
    printf("%d %d %ld\n", nested_returns(1), result_array(1), neighbours(1));
    printf("%a %a\n", floats_in_order(1), float_maximum(1));
    printf("%d %d %d\n", minimax(1, 1), one_sync_for_leaves_too(1), records_best(1));
    printf("best %d\n", best);
    return 0;
}
