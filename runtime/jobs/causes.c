#include "jobs/causes.h"

#include "support/array.h"
#include "support/settings.h"

#include <string.h>

void clunk_count_cause(ClunkTransferCauses *causes, ClunkTransferCause cause)
{
    if (!cause.line || !clunk_settings()->reports)
        return;
    for (size_t i = 0; i < causes->count; i++) {
        ClunkTransferCause *same = &causes->items[i];
        if (same->ends_residency == cause.ends_residency && strcmp(same->line, cause.line) == 0) {
            same->times += cause.times;
            same->traffic.bytes_to_device += cause.traffic.bytes_to_device;
            same->traffic.bytes_to_host += cause.traffic.bytes_to_host;
            return;
        }
    }
    if (CLUNK_MAKE_ROOM(causes))
        causes->items[causes->count++] = cause;
}
