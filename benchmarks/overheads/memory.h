/* Adds the process's peak memory to the report of timing.h. */
#pragma once

#include "../timing.h"
#include <sys/resource.h>

/* `getrusage` is the second choice, because its peak begins at that of the parent process. */
static inline double peak_mb(void)
{
    struct rusage usage;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");

    getrusage(RUSAGE_SELF, &usage);
    long kilobytes = usage.ru_maxrss;
    while (status && fgets(line, sizeof line, status))
        sscanf(line, "VmHWM: %ld", &kilobytes);
    if (status)
        fclose(status);
    return kilobytes * 1024 / 1e6;
}

static inline int measure_memory(int argc, char **argv, unsigned long (*run)(int size))
{
    double start_mb = peak_mb();
    int status = measure(argc, argv, NULL, run);

    printf("{\"start_mb\": %.3f, \"peak_mb\": %.3f}\n", start_mb, peak_mb());
    return status;
}
