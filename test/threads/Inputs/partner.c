/* Built by the host compiler alone, so that clunkcc takes this for long work and not for a wait. */
#include <stdatomic.h>
#include <unistd.h>

void await_partner(atomic_int *arrivals)
{
    ++*arrivals;
    while (*arrivals < 2)
        usleep(200);
}
