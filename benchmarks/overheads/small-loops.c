/* SIZE jobs in a row, each a cilk_for of about a microsecond that depends on the one before. */
#include "../common/random.h"
#include "../timing.h"
#include <cilk/cilk.h>

enum { LENGTH = 640 };

static void stir(unsigned long *numbers, int count)
{
    cilk_for (int i = 0; i < count; i++)
        numbers[i] = mix(numbers[i], i);
}

static unsigned long run(int jobs)
{
    unsigned long numbers[LENGTH] = {0};

    for (int job = 0; job < jobs; job++)
        stir(numbers, LENGTH);
    return hash_of(numbers, sizeof numbers);
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
