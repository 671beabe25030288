// Stands in front of the driver, so that something can happen at a known moment within a job. The
// program names a variable; whenever that holds a function, the next launch takes it and calls it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

typedef void Event(void);
typedef int Launch(void *, void *, unsigned, void *, void *, void *, unsigned, void *, void *);

static Event *volatile *next_event;

void take_events_from(Event *volatile *variable) { next_event = variable; }

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, void *offset,
                           void *size, void *group, unsigned count, void *list, void *out)
{
    Event *event = next_event ? *next_event : NULL;
    if (event) {
        *next_event = NULL;
        event();
    }
    Launch *next = (Launch *)dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    return next(queue, kernel, dimensions, offset, size, group, count, list, out);
}
