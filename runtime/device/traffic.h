// Counts the bytes that cross between the host and the device, whether or not a profile is kept.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t bytes_to_device, bytes_to_host;
} ClunkTraffic;

// All that the calling thread has moved so far, in jobs and in writing their data back.
ClunkTraffic clunk_thread_traffic(void);

// While this thread rehearses, its launches and transfers are not the program's, and are left out
// of the profile.
void clunk_set_rehearsing(bool is_rehearsing);
