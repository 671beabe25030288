#include "device/opencl.h"

#include "device/context.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static ClunkOpenCL *const opencl = &clunk_devices.opencl;

// `function` is the address of a pointer. Returns false if there is no such symbol.
static bool find(void *function, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function, (void *)&address, sizeof address);
    return address != NULL;
}

// Names are looked up as if the program had been linked with the library. So a preloaded OpenCL
// driver, such as Oclgrind, comes first, and one that only wraps some calls finds the library
// behind it.
static void load(void)
{
    if (!dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL))
        snprintf(opencl->failure, sizeof opencl->failure, "%s", dlerror());
    const char *missing = NULL;
#define X(name) missing = find((void *)&opencl->name, #name) ? missing : #name;
    CLUNK_OPENCL_FUNCTIONS(X)
#undef X
    if (!missing)
        opencl->failure[0] = '\0';
    else if (!opencl->failure[0])
        snprintf(opencl->failure, sizeof opencl->failure, "libOpenCL.so.1 has no %s", missing);
}

bool clunk_opencl_load(ClunkError *error)
{
    pthread_once(&opencl->once, load);
    return !opencl->failure[0] ||
           clunk_fail(error, "cannot load the OpenCL library: %s", opencl->failure);
}
