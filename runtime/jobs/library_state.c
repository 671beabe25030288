#include "jobs/library_state.h"

#include "jobs/attempt.h"
#include "os/interpose/streams.h"
#include "os/process/imports.h"
#include "threads/count.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *clunk_library_object(ClunkLibraryState *library, int kind)
{
    switch (kind) {
    case CLUNK_LIBRARY_RANDOM:
        return &library->random;
    case CLUNK_LIBRARY_CHARACTERS:
        return &library->characters;
    case CLUNK_LIBRARY_WORKERS:
        return &library->workers;
    case CLUNK_LIBRARY_THREAD:
        return &library->thread;
    default:
        return NULL;
    }
}

static bool names_object(const ClunkJob *job, int kind)
{
    for (size_t i = 0; i < job->entry_count; i++) {
        const ClunkEntry *entry = job->entries[i];
        for (unsigned k = 0; k < entry->clunk_object_count; k++)
            if (entry->clunk_module->clunk_objects[entry->clunk_objects[k]].clunk_kind == kind)
                return true;
    }
    return false;
}

// Switching to another generator makes glibc save its position before its table, and reveal where
// that is. setstate switches back.
static char *set_generator_aside(ClunkLibraryState *library)
{
    return initstate(1, (char *)library->other_generator, sizeof library->other_generator);
}

static bool lend_generator(ClunkLibraryState *library, ClunkError *error)
{
    char *state = set_generator_aside(library);
    library->random = (struct ClunkRandom){0};
    memcpy(&library->random.position, state, sizeof library->random.position);
    bool is_default = library->random.position % CLUNK_RANDOM_TYPES == CLUNK_RANDOM_TYPE;
    if (is_default)
        memcpy(library->random.table, state + sizeof library->random.position,
               sizeof library->random.table);
    setstate(state);
    return is_default ||
           clunk_fail(error, "tasks call rand, and initstate has changed the kind of generator");
}

static void lend_characters(ClunkLibraryState *library)
{
    struct ClunkCharacters *copy = &library->characters;
    const int before = CLUNK_NEGATIVE_CHARACTERS;
    memcpy(copy->class_table, *__ctype_b_loc() - before, sizeof copy->class_table);
    memcpy(copy->lower_table, *__ctype_tolower_loc() - before, sizeof copy->lower_table);
    memcpy(copy->upper_table, *__ctype_toupper_loc() - before, sizeof copy->upper_table);
    copy->classes = copy->class_table + before;
    copy->lower = copy->lower_table + before;
    copy->upper = copy->upper_table + before;
}

// clunkcc deals with those that it can see when it links.
static const char *find_redefined(const ClunkModule *module)
{
    const char *const *name = module->clunk_library_names;
    while (*name && !clunk_program_redefines(*name))
        name++;
    return *name;
}

static const ClunkHabits *habits_of(ClunkLibraryState *library, const ClunkModule *module)
{
    if (library->habits.module != module)
        library->habits =
            (ClunkHabits){module,
                          clunk_program_imports(module, "fetestexcept") ||
                              clunk_program_imports(module, "fegetexceptflag"),
                          clunk_program_imports(module, "pthread_mutexattr_setpshared") ||
                              clunk_program_imports(module, "pthread_mutexattr_setrobust") ||
                              clunk_program_imports(module, "pthread_mutexattr_setprotocol"),
                          find_redefined(module)};
    return &library->habits;
}

static bool kernel_calls(const ClunkModule *module, const char *part_of_name)
{
    const char *const *name = module->clunk_library_names;
    while (*name && !strstr(*name, part_of_name))
        name++;
    return *name != NULL;
}

// NULL if there is nothing.
static const char *what_is_lacking(ClunkLibraryState *library, const ClunkDevice *device,
                                   const ClunkJob *job)
{
    unsigned needs = clunk_job_needs(job);
    const ClunkModule *module = job->entries[0]->clunk_module;
    const ClunkHabits *habits = habits_of(library, module);
    // With copied memory the job can be tried.
    bool is_final = device->shares_memory;
    if (needs & (CLUNK_NEEDS_FLOATS | CLUNK_NEEDS_DOUBLES) && habits->tests_float_flags)
        return "tasks use floating point, and the program tests its exception flags";
    if (needs & CLUNK_MAKES_REQUESTS && clunk_program_has_memory_streams() &&
        kernel_calls(module, "fflush"))
        return "tasks may flush a stream in memory";
    if (needs & CLUNK_MAKES_REQUESTS && clunk_program_has_conversions() &&
        kernel_calls(module, "printf"))
        return "tasks may use a conversion that the program has registered";
    if (is_final && habits->has_system_mutexes && names_object(job, CLUNK_LIBRARY_THREAD))
        return "tasks may lock a robust, shared or prioritised mutex";
    return NULL;
}

bool clunk_lend_library_state(ClunkLibraryState *library, const ClunkDevice *device,
                              const ClunkJob *job, ClunkError *error)
{
    const char *redefined = habits_of(library, job->entries[0]->clunk_module)->redefined;
    if (redefined)
        return clunk_fail(error, "tasks may call '%s', which the program has redefined", redefined);
    const char *lack = what_is_lacking(library, device, job);
    if (lack)
        return clunk_fail(error, "%s", lack);
    if (clunk_job_needs(job) & CLUNK_TAKES_LOCKS)
        library->thread = gettid();
    clunk_fix_worker_count();
    library->workers = clunk_worker_count();
    if (names_object(job, CLUNK_LIBRARY_CHARACTERS))
        lend_characters(library);
    return !names_object(job, CLUNK_LIBRARY_RANDOM) || lend_generator(library, error);
}

void clunk_reclaim_library_state(ClunkLibraryState *library, const ClunkJob *job)
{
    if (!names_object(job, CLUNK_LIBRARY_RANDOM))
        return;
    char *state = set_generator_aside(library);
    memcpy(state, &library->random.position, sizeof library->random.position);
    memcpy(state + sizeof library->random.position, library->random.table,
           sizeof library->random.table);
    setstate(state);
}
