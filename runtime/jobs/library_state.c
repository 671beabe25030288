#include "jobs/library_state.h"

#include "jobs/context.h"
#include "library/state.h"
#include "os/imports.h"
#include "threads/count.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ClunkRandom clunk_random;
struct ClunkCharacters clunk_characters;
int clunk_workers_for_device, clunk_thread_for_device;

static bool names_object(const ClunkJob *job, const void *address)
{
    for (size_t i = 0; i < job->entry_count; i++) {
        const ClunkEntry *entry = job->entries[i];
        for (unsigned k = 0; k < entry->clunk_object_count; k++)
            if (entry->clunk_module->clunk_objects[entry->clunk_objects[k]].clunk_address ==
                address)
                return true;
    }
    return false;
}

// Switching to another generator makes glibc save its position before its table, and reveal where
// that is. setstate switches back.
static char *set_generator_aside(void)
{
    static unsigned other[2];
    return initstate(1, (char *)other, sizeof other);
}

static bool lend_generator(ClunkError *error)
{
    char *state = set_generator_aside();
    clunk_random = (struct ClunkRandom){0};
    memcpy(&clunk_random.position, state, sizeof clunk_random.position);
    bool is_default = clunk_random.position % CLUNK_RANDOM_TYPES == CLUNK_RANDOM_TYPE;
    if (is_default)
        memcpy(clunk_random.table, state + sizeof clunk_random.position, sizeof clunk_random.table);
    setstate(state);
    return is_default ||
           clunk_fail(error, "tasks call rand, and initstate has changed the kind of generator");
}

static void lend_characters(void)
{
    struct ClunkCharacters *copy = &clunk_characters;
    const int before = CLUNK_NEGATIVE_CHARACTERS;
    memcpy(copy->class_table, *__ctype_b_loc() - before, sizeof copy->class_table);
    memcpy(copy->lower_table, *__ctype_tolower_loc() - before, sizeof copy->lower_table);
    memcpy(copy->upper_table, *__ctype_toupper_loc() - before, sizeof copy->upper_table);
    copy->classes = copy->class_table + before;
    copy->lower = copy->lower_table + before;
    copy->upper = copy->upper_table + before;
}

// What the program's calls of the C library, in any of its files, say about it.
typedef struct {
    const ClunkModule *module;
    bool tests_float_flags, has_system_mutexes;
    const char *redefined; // A function of which the kernel has the library's version, or NULL.
} Habits;

// clunkcc deals with those that it can see when it links.
static const char *find_redefined(const ClunkModule *module)
{
    const char *const *name = module->clunk_library_names;
    while (*name && !clunk_program_redefines(*name))
        name++;
    return *name;
}

static const Habits *habits_of(const ClunkModule *module)
{
    static Habits last;
    if (last.module != module)
        last = (Habits){module,
                        clunk_program_imports(module, "fetestexcept") ||
                            clunk_program_imports(module, "fegetexceptflag"),
                        clunk_program_imports(module, "pthread_mutexattr_setpshared") ||
                            clunk_program_imports(module, "pthread_mutexattr_setrobust") ||
                            clunk_program_imports(module, "pthread_mutexattr_setprotocol"),
                        find_redefined(module)};
    return &last;
}

// NULL if there is nothing.
static const char *what_is_lacking(const ClunkJob *job)
{
    unsigned needs = clunk_job_needs(job);
    const Habits *habits = habits_of(job->entries[0]->clunk_module);
    // With copied memory the job can be tried.
    bool is_final = clunk_device_context()->device->shares_memory;
    if (needs & (CLUNK_NEEDS_FLOATS | CLUNK_NEEDS_DOUBLES) && habits->tests_float_flags)
        return "tasks use floating point, and the program tests its exception flags";
    if (is_final && habits->has_system_mutexes && names_object(job, &clunk_thread_for_device))
        return "tasks may lock a robust, shared or prioritised mutex";
    return NULL;
}

bool clunk_lend_library_state(const ClunkJob *job, ClunkError *error)
{
    const char *redefined = habits_of(job->entries[0]->clunk_module)->redefined;
    if (redefined)
        return clunk_fail(error, "tasks may call '%s', which the program has redefined", redefined);
    const char *lack = what_is_lacking(job);
    if (lack)
        return clunk_fail(error, "%s", lack);
    if (clunk_job_needs(job) & CLUNK_TAKES_LOCKS)
        clunk_thread_for_device = gettid();
    clunk_fix_worker_count();
    clunk_workers_for_device = clunk_worker_count();
    if (names_object(job, &clunk_characters))
        lend_characters();
    return !names_object(job, &clunk_random) || lend_generator(error);
}

void clunk_reclaim_library_state(const ClunkJob *job)
{
    if (!names_object(job, &clunk_random))
        return;
    char *state = set_generator_aside();
    memcpy(state, &clunk_random.position, sizeof clunk_random.position);
    memcpy(state + sizeof clunk_random.position, clunk_random.table, sizeof clunk_random.table);
    setstate(state);
}
