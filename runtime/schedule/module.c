#include "schedule/module.h"

#include "memory/image.h"
#include "schedule/crashes.h"
#include "schedule/levels.h"
#include "schedule/source.h"
#include "schedule/tuning.h"
#include "support/profile.h"

#include <stdio.h>
#include <stdlib.h>

void clunk_register(ClunkModule *module)
{
    if (module->clunk_format != CLUNK_MODULE_FORMAT)
        clunk_die(
            "this program has a module of format %u, but its runtime library reads format %u; "
            "compile it again",
            module->clunk_format, CLUNK_MODULE_FORMAT);
    clunk_profile_start();
    clunk_explain_crashes();
    for (const ClunkStaticLocal *local = module->clunk_statics; local < module->clunk_statics_end;
         local++)
        if (local->clunk_module == module)
            module->clunk_objects[local->clunk_index].clunk_address = local->clunk_address;
    for (unsigned i = 0; i < module->clunk_object_count; i++) {
        const ClunkObject *object = &module->clunk_objects[i];
        if (object->clunk_size && object->clunk_address)
            clunk_register_object((const void *)object->clunk_address, object->clunk_size);
    }
}

static bool check_device(const ClunkDevice *device, unsigned needs, ClunkError *error)
{
    const char *missing = NULL;
    if (needs & CLUNK_NEEDS_DOUBLES && !device->has_doubles)
        missing = "doubles";
    else if (needs & CLUNK_NEEDS_FLOATS && !device->has_exact_floats)
        missing = "correctly rounded floats";
    else if (needs & CLUNK_NEEDS_LONG_ATOMICS && !device->has_long_atomics)
        missing = "64-bit atomics";
    return !missing ||
           clunk_fail(error, "the program needs %s, which %s does not have", missing, device->name);
}

static bool build(ClunkDevice *device, const ClunkModule *module, const ClunkTuning *tuning,
                  ClunkKernels *kernels, ClunkError *error)
{
    char options[512], registers[64] = "";
    if (device->is_nvidia && tuning->registers)
        snprintf(registers, sizeof registers, " -cl-nv-maxrregcount=%u", tuning->registers);
    snprintf(options, sizeof options,
             "-DCLUNK_SHARED_MEMORY=%d -DCLUNK_CPU=%d -DCLUNK_NVIDIA=%d -DCLUNK_COHERENT=%d "
             "-DCLUNK_WIDTH=%u "
             "-DCLUNK_GROUP_SIZE=%u -DCLUNK_LOCAL_WINDOW=%d -DCLUNK_WINDOW_WORDS=%u "
             "-DCLUNK_SPILL_WORDS=%u%s",
             device->shares_memory, device->is_cpu, device->is_nvidia, tuning->fence != 0,
             tuning->width, tuning->group, tuning->local != 0, tuning->window, tuning->spill,
             registers);
    cl_program program = NULL;
    // The program and its kernels last as long as the process.
    return clunk_build_module(device, module, options, &program, error) &&
           clunk_kernel_create(program, "clunk_start_job", &kernels->start_job, error) &&
           clunk_kernel_create(program, "clunk_run_round", &kernels->run_round, error);
}

typedef struct {
    ClunkKernels kernels;
    bool is_built;
    ClunkError failure; // Otherwise; a build is not tried twice.
} ModuleState;

static void prepare(ClunkDevice *device, const ClunkModule *module, ModuleState *state)
{
    ClunkTuning tuning = clunk_choose_tuning(device, module);
    ClunkPolicy policy = {.burst = tuning.burst,
                          .short_burst =
                              tuning.short_burst < tuning.burst ? tuning.short_burst : tuning.burst,
                          .age = tuning.age,
                          .demand = tuning.demand,
                          .hunger = tuning.hunger,
                          .patience = tuning.patience,
                          .gone_limit = tuning.idle,
                          .quantum = tuning.quantum,
                          .budget = tuning.budget,
                          .stock = tuning.stock};
    state->kernels = (ClunkKernels){.width = tuning.width,
                                    .group_size = tuning.group,
                                    .spill_words = tuning.spill,
                                    .batch = tuning.batch,
                                    .pool_bytes = (size_t)tuning.pool << 10,
                                    .policy = policy};
    state->is_built = check_device(device, module->clunk_needs, &state->failure) &&
                      build(device, module, &tuning, &state->kernels, &state->failure);
}

const ClunkKernels *clunk_module_kernels(ClunkDevice *device, ClunkModule *module,
                                         ClunkError *error)
{
    ModuleState *state = module->clunk_state;
    if (!state) {
        state = module->clunk_state = calloc(1, sizeof *state);
        if (!state) {
            clunk_fail(error, "out of memory");
            return NULL;
        }
        if (module->clunk_needs & CLUNK_RUNS_BY_LEVELS)
            state->is_built =
                check_device(device, module->clunk_needs, &state->failure) &&
                clunk_levels_build(device, module, &state->kernels.levels, &state->failure);
        else
            prepare(device, module, state);
    }
    if (state->is_built)
        return &state->kernels;
    *error = state->failure;
    return NULL;
}
