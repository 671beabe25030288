#include "device/opencl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

ClunkOpenCL clunk_opencl;
static char failure[512];

// `function` is the address of a pointer. Returns false if there is no such symbol.
static bool find(void *function, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function, (void *)&address, sizeof address);
    return address != NULL;
}

// Names are looked up as if the program had been linked with the library. So a preloaded driver,
// such as Oclgrind, comes first, and one that only wraps some calls finds the library behind it.
static void load(void)
{
    if (!dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL))
        snprintf(failure, sizeof failure, "%s", dlerror());
    const char *missing = NULL;
#define X(name) missing = find((void *)&clunk_opencl.name, #name) ? missing : #name;
    CLUNK_OPENCL_FUNCTIONS(X)
#undef X
    if (!missing)
        failure[0] = '\0';
    else if (!failure[0])
        snprintf(failure, sizeof failure, "libOpenCL.so.1 has no %s", missing);
}

bool clunk_opencl_load(ClunkError *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return !failure[0] || clunk_fail(error, "cannot load the OpenCL library: %s", failure);
}
