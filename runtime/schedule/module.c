#include "schedule/module.h"

#include "memory/image.h"
#include "schedule/crashes.h"
#include "schedule/driver_random.h"
#include "schedule/flat.h"
#include "schedule/levels.h"
#include "schedule/source.h"
#include "schedule/tuning.h"
#include "support/profile.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

// The runtime keeps pointers into a module's library, which may hold the runtime's own code too.
static void keep_loaded(const ClunkModule *module)
{
    Dl_info place;
    struct link_map *library = NULL;
    if (dladdr1(module, &place, (void **)&library, RTLD_DL_LINKMAP) && *library->l_name)
        dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void clunk_register(ClunkModule *module)
{
    if (module->clunk_format != CLUNK_MODULE_FORMAT)
        clunk_die(
            "this program has a module of format %u, but its runtime library reads format %u; "
            "compile it again",
            module->clunk_format, CLUNK_MODULE_FORMAT);
    clunk_profile_start();
    clunk_find_generator();
    keep_loaded(module);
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
                  unsigned gang, ClunkKernels *kernels, ClunkError *error)
{
    char options[512], registers[64] = "", gangs[64] = "";
    if (tuning->lanes)
        snprintf(gangs, sizeof gangs, " -DCLUNK_GANG=%u -DCLUNK_LANES=%u", gang, tuning->lanes);
    if (device->is_nvidia && tuning->registers)
        snprintf(registers, sizeof registers, " -cl-nv-maxrregcount=%u", tuning->registers);
    snprintf(options, sizeof options,
             "-DCLUNK_SHARED_MEMORY=%d -DCLUNK_CPU=%d -DCLUNK_NVIDIA=%d -DCLUNK_COHERENT=%d "
             "-DCLUNK_WIDTH=%u "
             "-DCLUNK_GROUP_SIZE=%u -DCLUNK_LOCAL_WINDOW=%d -DCLUNK_WINDOW_WORDS=%u "
             "-DCLUNK_SPILL_WORDS=%u%s%s",
             device->shares_memory, device->is_cpu, device->is_nvidia, tuning->fence != 0,
             tuning->width, tuning->group, tuning->local != 0, tuning->window, tuning->spill, gangs,
             registers);
    cl_program program = NULL;
    // The program and its kernels last as long as the process.
    return clunk_build_module(device, module, options, &program, error) &&
           clunk_kernel_create(program, "clunk_start_job", &kernels->start_job, error) &&
           clunk_kernel_create(program, "clunk_run_round", &kernels->run_round, error);
}

// One build of a module.
typedef struct ModuleState {
    struct ModuleState *next;
    unsigned gang; // The start of the entry that it is for, or 0 if it serves them all.
    ClunkKernels kernels;
    bool is_built;
    ClunkError failure; // Otherwise; a build is not tried twice.
} ModuleState;

static void prepare(ClunkDevice *device, const ClunkModule *module, unsigned gang_words,
                    ModuleState *state)
{
    ClunkTuning tuning = clunk_choose_tuning(device, module, gang_words);
    // A device that has no gangs takes the general form, with the shape that suits that.
    if (gang_words && !tuning.lanes)
        tuning = clunk_choose_tuning(device, module, 0);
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
                          .stock = tuning.stock,
                          .hoarding = tuning.hoarding};
    state->kernels = (ClunkKernels){.width = tuning.width,
                                    .group_size = tuning.group,
                                    .lanes = tuning.lanes ? tuning.lanes : 1,
                                    .spill_words = tuning.spill,
                                    .batch = tuning.batch,
                                    .pool_bytes = (size_t)tuning.pool << 10,
                                    .policy = policy};
    state->is_built = check_device(device, module->clunk_needs, &state->failure) &&
                      build(device, module, &tuning, state->gang, &state->kernels, &state->failure);
}

// The flat loops of a module share a program.
static const struct ClunkFlatLoop *any_flat_loop(const ModuleState *state)
{
    while (state && !state->kernels.flat)
        state = state->next;
    return state ? state->kernels.flat : NULL;
}

// `entry` is NULL for the general form.
static const ClunkKernels *find_kernels(ClunkDevice *device, ClunkModule *module,
                                        const ClunkEntry *entry, ClunkError *error)
{
    unsigned gang = entry ? entry->clunk_point : 0;
    ModuleState *state = module->clunk_state;
    while (state && state->gang != gang)
        state = state->next;
    if (!state) {
        state = calloc(1, sizeof *state);
        if (!state) {
            clunk_fail(error, "out of memory");
            return NULL;
        }
        *state = (ModuleState){.next = module->clunk_state, .gang = gang};
        module->clunk_state = state;
        if (module->clunk_needs & CLUNK_RUNS_BY_LEVELS)
            state->is_built =
                check_device(device, module->clunk_needs, &state->failure) &&
                clunk_levels_build(device, module, &state->kernels.levels, &state->failure);
        else if (entry && entry->clunk_needs & CLUNK_CAN_BE_FLAT)
            state->is_built = check_device(device, module->clunk_needs, &state->failure) &&
                              clunk_flat_build(device, entry, any_flat_loop(state),
                                               &state->kernels.flat, &state->failure);
        else
            prepare(device, module, entry ? entry->clunk_needs / CLUNK_GANG_WORD : 0, state);
    }
    if (state->is_built)
        return &state->kernels;
    *error = state->failure;
    return NULL;
}

const ClunkKernels *clunk_general_kernels(ClunkDevice *device, ClunkModule *module,
                                          ClunkError *error)
{
    return find_kernels(device, module, NULL, error);
}

const ClunkKernels *clunk_job_kernels(ClunkDevice *device, const ClunkJob *job, ClunkError *error)
{
    // A gang takes one task at a time, so very many of them are better off with a lane each.
    enum { MAX_GANG_TASKS = 1 << 14 };
    const ClunkEntry *entry = job->entries[0];
    if (job->task_count <= 1 && entry->clunk_needs & CLUNK_CAN_BE_FLAT) {
        const ClunkKernels *kernels = find_kernels(device, entry->clunk_module, entry, error);
        if (!kernels || kernels->flat)
            return kernels;
    }
    bool suits_gangs = job->entry_count == 1 && entry->clunk_needs >= CLUNK_GANG_WORD &&
                       job->task_count <= MAX_GANG_TASKS;
    return find_kernels(device, entry->clunk_module, suits_gangs ? entry : NULL, error);
}
