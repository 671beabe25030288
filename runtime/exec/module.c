#include "exec/module.h"

#include "exec/flat.h"
#include "exec/levels.h"
#include "exec/source.h"
#include "exec/tuning.h"
#include "policy/dossier.h"
#include "threads/count.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

// A build is named by one of these, or by the start of the one entry that it is for.
enum { GENERAL_FORM = 0, PATIENT_FORM = INT_MAX };

typedef struct Build {
    struct Build *next;
    unsigned form;
    unsigned workers; // The count that its worker numbers stay below; 0 if it uses none.
    ClunkKernels kernels;
    bool is_built;
    ClunkError failure; // Otherwise; a build is not tried twice.
} Build;

typedef struct {
    Build *builds;
    bool is_always_patient;
} ModuleState;

static ModuleState *state_of(ClunkModule *module)
{
    if (!module->clunk_state && !(module->clunk_state = calloc(1, sizeof(ModuleState))))
        clunk_die("out of memory");
    return module->clunk_state;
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

// `gang_words` is 0 unless the form is that of gangs.
static ClunkTuning tuning_for(const ClunkDevice *device, ClunkModule *module, unsigned form,
                              unsigned gang_words)
{
    ClunkModule measured = *module;
    if (form == PATIENT_FORM) {
        measured.clunk_frame_words = module->clunk_patient_frame_words;
        measured.clunk_start_words = module->clunk_patient_start_words;
    }
    ClunkTuning tuning = clunk_choose_tuning(device, &measured, gang_words);
    // A device that has no gangs takes the general form, with the shape that suits that.
    if (gang_words && !tuning.lanes)
        tuning = clunk_choose_tuning(device, &measured, 0);
    if (form == PATIENT_FORM || !module->clunk_patient_frame_words)
        tuning.overtime = 0;
    return tuning;
}

static ClunkKernels shape_of(const ClunkTuning *tuning)
{
    ClunkPolicy policy = {.burst = tuning->burst,
                          .short_burst = tuning->short_burst < tuning->burst ? tuning->short_burst
                                                                             : tuning->burst,
                          .age = tuning->age,
                          .demand = tuning->demand,
                          .hunger = tuning->hunger,
                          .patience = tuning->patience,
                          .gone_limit = tuning->idle,
                          .quantum = tuning->quantum,
                          .budget = tuning->budget,
                          .stock = tuning->stock,
                          .hoarding = tuning->hoarding};
    return (ClunkKernels){.width = tuning->width,
                          .group_size = tuning->group,
                          .lanes = tuning->lanes ? tuning->lanes : 1,
                          .spill_words = tuning->spill,
                          .batch = tuning->batch,
                          .pool_bytes = (size_t)tuning->pool << 10,
                          .policy = policy,
                          .overtime = tuning->overtime};
}

static bool build_scheduler(ClunkDevice *device, const ClunkModule *module,
                            const ClunkTuning *tuning, Build *build)
{
    ClunkKernels *kernels = &build->kernels;
    *kernels = shape_of(tuning);
    kernels->is_patient = build->form == PATIENT_FORM;
    char options[512], registers[64] = "", gangs[64] = "", restless[64] = "";
    if (tuning->lanes)
        snprintf(gangs, sizeof gangs, " -DCLUNK_GANG=%u -DCLUNK_LANES=%u", build->form,
                 tuning->lanes);
    if (device->is_nvidia && tuning->registers)
        snprintf(registers, sizeof registers, " -cl-nv-maxrregcount=%u", tuning->registers);
    if (tuning->restless)
        snprintf(restless, sizeof restless, " -DCLUNK_RESTLESS=%u", tuning->restless);
    const char *loops = kernels->is_patient ? " -DCLUNK_PATIENT"
                        : tuning->overtime  ? " -DCLUNK_WATCHED"
                                            : "";
    snprintf(options, sizeof options,
             "-DCLUNK_SHARED_MEMORY=%d -DCLUNK_CPU=%d -DCLUNK_NVIDIA=%d -DCLUNK_COHERENT=%d "
             "-DCLUNK_WIDTH=%u "
             "-DCLUNK_GROUP_SIZE=%u -DCLUNK_LOCAL_WINDOW=%d -DCLUNK_WINDOW_WORDS=%u "
             "-DCLUNK_SPILL_WORDS=%u%s%s%s%s",
             device->shares_memory, device->is_cpu, device->is_nvidia, tuning->fence != 0,
             tuning->width, tuning->group, tuning->local != 0, tuning->window, tuning->spill, gangs,
             loops, registers, restless);
    cl_program program = NULL;
    ClunkError *error = &build->failure;
    // The program and its kernels last as long as the process.
    return clunk_build_module(device, module, options, &program, error) &&
           clunk_kernel_create(program, "clunk_start_job", &kernels->start_job, error) &&
           clunk_kernel_create(program, "clunk_run_round", &kernels->run_round, error);
}

// The flat loops of a module share a program.
static const struct ClunkFlatLoop *any_flat_loop(const Build *build)
{
    while (build && !build->kernels.flat)
        build = build->next;
    return build ? build->kernels.flat : NULL;
}

static bool make_build(ClunkDevice *device, ClunkModule *module, const ClunkEntry *entry,
                       Build *build)
{
    ClunkKernels *kernels = &build->kernels;
    if (!check_device(device, module->clunk_needs, &build->failure))
        return false;
    if (module->clunk_needs & CLUNK_RUNS_BY_LEVELS)
        return clunk_levels_build(device, module, &kernels->levels, &build->failure);
    unsigned needs = entry ? entry->clunk_needs : 0;
    ClunkTuning tuning = tuning_for(device, module, build->form, needs / CLUNK_GANG_WORD);
    if (!(needs & CLUNK_CAN_BE_FLAT))
        return build_scheduler(device, module, &tuning, build);
    kernels->overtime = tuning.overtime;
    return !tuning.flat || clunk_flat_build(device, entry, &tuning, any_flat_loop(build),
                                            &kernels->flat, &build->failure);
}

// `entry` is NULL for the forms that serve them all.
static const ClunkKernels *find_kernels(ClunkDevice *device, ClunkModule *module, unsigned form,
                                        const ClunkEntry *entry, ClunkError *error)
{
    ModuleState *state = state_of(module);
    unsigned workers =
        module->clunk_needs & CLUNK_NEEDS_WORKER_NUMBERS ? clunk_get_worker_count() : 0;
    Build *build = state->builds;
    while (build && (build->form != form || build->workers != workers))
        build = build->next;
    if (!build) {
        build = malloc(sizeof *build);
        if (!build) {
            clunk_fail(error, "out of memory");
            return NULL;
        }
        *build = (Build){.next = state->builds, .form = form, .workers = workers};
        state->builds = build;
        build->is_built = make_build(device, module, entry, build);
    }
    if (build->is_built)
        return &build->kernels;
    *error = build->failure;
    return NULL;
}

const ClunkKernels *clunk_general_kernels(ClunkDevice *device, ClunkModule *module,
                                          ClunkError *error)
{
    return find_kernels(device, module, GENERAL_FORM, NULL, error);
}

const ClunkKernels *clunk_patient_kernels(ClunkDevice *device, const ClunkJob *job,
                                          ClunkError *error)
{
    for (size_t i = 0; i < job->entry_count; i++) {
        ClunkDossier *dossier = clunk_dossier_of(job->entries[i]);
        if (dossier)
            dossier->overruns = true;
    }
    return find_kernels(device, job->entries[0]->clunk_module, PATIENT_FORM, NULL, error);
}

static bool needs_patience(const ClunkDevice *device, const ClunkJob *job)
{
    ClunkModule *module = job->entries[0]->clunk_module;
    ModuleState *state = state_of(module);
    if (!state->builds && module->clunk_patient_frame_words)
        state->is_always_patient = clunk_choose_tuning(device, module, 0).patient;
    bool does = state->is_always_patient;
    for (size_t i = 0; i < job->entry_count; i++) {
        const ClunkDossier *dossier = clunk_dossier_of(job->entries[i]);
        does |= dossier && dossier->overruns;
    }
    return does;
}

const ClunkKernels *clunk_job_kernels(ClunkDevice *device, const ClunkJob *job, ClunkError *error)
{
    // A gang takes one task at a time, so very many of them are better off with a lane each.
    enum { MAX_GANG_TASKS = 1 << 14 };
    const ClunkEntry *entry = job->entries[0];
    ClunkModule *module = entry->clunk_module;
    if (needs_patience(device, job))
        return find_kernels(device, module, PATIENT_FORM, NULL, error);
    if (job->task_count <= 1 && entry->clunk_needs & CLUNK_CAN_BE_FLAT) {
        const ClunkKernels *kernels =
            find_kernels(device, module, entry->clunk_point, entry, error);
        if (!kernels || kernels->flat)
            return kernels;
    }
    if (job->entry_count == 1 && entry->clunk_needs >= CLUNK_GANG_WORD &&
        job->task_count <= MAX_GANG_TASKS)
        return find_kernels(device, module, entry->clunk_point, entry, error);
    return clunk_general_kernels(device, module, error);
}
