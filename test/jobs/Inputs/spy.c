// A library for LD_PRELOAD that writes what builders do to the file `log`. They stall before they
// compile while there is a file `stall`, and crash if there is one named `crash`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_builder(void)
{
    return strcmp(program_invocation_name, "clunk-builder") == 0;
}

static void note(const char *event)
{
    FILE *log = fopen("log", "a");
    fprintf(log, "%s %s\n", is_builder() ? "builder" : "program", event);
    fclose(log);
}

__attribute__((constructor)) static void begin(void)
{
    if (is_builder())
        note(fcntl(9, F_GETFD) < 0 ? "starts" : "has a descriptor of the program's");
}

__attribute__((destructor)) static void end(void)
{
    if (is_builder())
        note("ends");
}

void *clCreateProgramWithSource(void *context, unsigned count, const char **texts,
                                const size_t *lengths, int *status)
{
    note("compiles");
    if (access("crash", F_OK) == 0)
        abort();
    for (int tries = 0; tries < 6000 && access("stall", F_OK) == 0; tries++)
        usleep(10000);
    __typeof__(clCreateProgramWithSource) *next = dlsym(RTLD_NEXT, "clCreateProgramWithSource");
    return next(context, count, texts, lengths, status);
}
