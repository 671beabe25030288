// Macros named after types change only the text that the user has written.
// RUN: %threads %s -Werror -Wno-host-only
#include "code-checks.h"

#include <cilk/cilk.h>
#include <stdint.h>

typedef float Single;

#define int long long
#define float double
#define double long double

static int32_t cells[1000];

static signed sum(const signed *values, unsigned count)
{
    if (count == 1)
        return *values;
    signed left = cilk_spawn sum(values, count / 2);
    signed right = sum(values + count / 2, count - count / 2);
    cilk_sync;
    return left + right;
}

signed main(void)
{
    signed step = -3, small[4] = {1, 2, 3, 4}, *out = cells;
    __typeof__((Single)0 + 0) halves[2] = {0.5, 1.5};
    float half = 0.5;
    int large = 1LL << 40;
    cilk_for (signed i = 999; i >= 0; i += step + 2)
        out[i] = step * i + small[i % 4] + (signed)(half + halves[i % 2]) + (large >> 40);
    EXPECT(sum(cells, 1000), -3 * 499500 + 2500 + 1500 + 1000);
    return failures;
}
