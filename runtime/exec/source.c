#include "exec/source.h"

#include "exec/run.h"
#include "kernel/loops/protocol.h"
#include "support/array.h"
#include "support/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ClunkProgram {
    cl_context context; // Of its device.
    char *options;
    cl_program program;
};

// `text` stays NULL if there is no such file.
static bool read_edited(const ClunkModule *module, char **text, ClunkError *error)
{
    const char *slash = strrchr(module->clunk_name, '/');
    const char *name = slash ? slash + 1 : module->clunk_name, *dot = strrchr(name, '.');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%.*s.cl", clunk_settings()->kernel_path,
             (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT) {
        clunk_warn("CLUNK_KERNELS: there is no %s; using the embedded kernel", path);
        return true;
    }
    size_t size = 0;
    bool is_read = file && getdelim(text, &size, '\0', file) > 0;
    if (file)
        fclose(file);
    return is_read || clunk_fail(error, "CLUNK_KERNELS: cannot read %s", path);
}

static bool build_source(ClunkBuild *build, const char *source, const char *options,
                         cl_program *program)
{
    if (build->effort == CLUNK_FROM_SOURCE)
        return clunk_program_build(build->device, &source, 1, options, program, build->error);
    build->is_missing = !clunk_program_load(build->device, &source, 1, options, program);
    return !build->is_missing || clunk_fail(build->error, "the kernel is not in the cache");
}

// Some devices hold all of a kernel's constant arguments to the limit for one.
static bool fits_constant_memory(const ClunkDevice *device, const ClunkModule *module)
{
    return clunk_directory_bytes(module) + sizeof(ClunkPlan) <= device->constant_memory;
}

static bool build_program(ClunkBuild *build, const char *own_options, cl_program *program)
{
    const ClunkModule *module = build->module;
    const ClunkDevice *device = build->device;
    char options[1024]; // See runtime/kernel/prelude.cl.
    snprintf(options, sizeof options, "%s%s%s%s%s%s%s", own_options,
             device->is_pocl && device->shares_memory ? " -DCLUNK_JUMPS" : "",
             device->crashes_merging_loads ? " -DCLUNK_VOLATILE_DATA" : "",
             fits_constant_memory(device, module) ? "" : " -DCLUNK_GLOBAL_TABLES",
             device->has_exact_division ? "" : " -DCLUNK_INEXACT_DIVISION",
             device->has_doubles ? "" : " -DCLUNK_NO_DOUBLES",
             device->has_long_atomics ? "" : " -DCLUNK_NO_LONG_ATOMICS");
    bool may_be_edited =
        clunk_settings()->kernel_path && !(module->clunk_needs & CLUNK_RUNS_BY_LEVELS);
    char *edited = NULL;
    bool is_built = (!may_be_edited || read_edited(module, &edited, build->error)) &&
                    build_source(build, edited ? edited : module->clunk_kernel, options, program);
    free(edited);
    return is_built;
}

bool clunk_build_module(ClunkBuild *build, const char *options, cl_program *program)
{
    ClunkProgramList *programs = build->programs;
    for (size_t i = 0; i < programs->count; i++) {
        if (programs->items[i].context == build->device->context &&
            strcmp(programs->items[i].options, options) == 0) {
            *program = programs->items[i].program;
            return true;
        }
    }
    if (!build_program(build, options, program))
        return false;
    char *copy = CLUNK_MAKE_ROOM(programs) ? strdup(options) : NULL;
    if (copy)
        programs->items[programs->count++] =
            (struct ClunkProgram){build->device->context, copy, *program};
    return true;
}

bool clunk_take_kernel(ClunkBuild *build, cl_program program, const char *name, cl_kernel *kernel)
{
    return clunk_kernel_create(program, name, kernel, build->error) &&
           clunk_kernel_limit_group(build->device, *kernel, &build->group_limit, build->error);
}
