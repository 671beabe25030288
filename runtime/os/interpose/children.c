#include "os/interpose/children.h"

#include "os/context.h"
#include "support/symbols.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

void clunk_ask_before_children(const sigset_t *(*program_mask)(void))
{
    clunk_os.program_mask = program_mask;
}

sigset_t clunk_set_mask_for_children(void)
{
    bool may_be_task = clunk_os.program_mask && !clunk_thread_is_in_runtime();
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, may_be_task ? clunk_os.program_mask() : NULL, &before);
    return before;
}

static int own_system(const char *command)
{
    __typeof__(system) *next;
    if (!clunk_find_next((void *)&next, "system"))
        return -1;
    sigset_t before = clunk_set_mask_for_children();
    int status = next(command);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static FILE *own_popen(const char *command, const char *mode)
{
    __typeof__(popen) *next;
    if (!clunk_find_next((void *)&next, "popen"))
        return NULL;
    sigset_t before = clunk_set_mask_for_children();
    FILE *stream = next(command, mode);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return stream;
}

static int spawn_by(const char *name, pid_t *child, const char *program,
                    const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                    char *const arguments[], char *const environment[])
{
    __typeof__(posix_spawn) *next;
    if (!clunk_find_next((void *)&next, name))
        return ENOSYS;
    sigset_t before = clunk_set_mask_for_children();
    int status = next(child, program, actions, attributes, arguments, environment);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static int own_posix_spawn(pid_t *child, const char *path,
                           const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const arguments[],
                           char *const environment[])
{
    return spawn_by("posix_spawn", child, path, actions, attributes, arguments, environment);
}

static int own_posix_spawnp(pid_t *child, const char *file,
                            const posix_spawn_file_actions_t *actions,
                            const posix_spawnattr_t *attributes, char *const arguments[],
                            char *const environment[])
{
    return spawn_by("posix_spawnp", child, file, actions, attributes, arguments, environment);
}

// Weak, so that a program may define its own.
__typeof__(system) system __attribute__((weak, alias("own_system")));
__typeof__(popen) popen __attribute__((weak, alias("own_popen")));
__typeof__(posix_spawn) posix_spawn __attribute__((weak, alias("own_posix_spawn")));
__typeof__(posix_spawnp) posix_spawnp __attribute__((weak, alias("own_posix_spawnp")));
