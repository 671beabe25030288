#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool report_failure(const char *action, const char *program, int error)
{
    fprintf(stderr, "clunkcc: error: cannot %s '%s': %s\n", action, program, strerror(error));
    return false;
}

// A negative `output` leaves the child our own standard output.
static bool start(Arena *arena, const TextList *command, int output, pid_t *child)
{
    char **arguments = NEW_ARRAY(arena, char *, command->count + 1);
    for (size_t i = 0; i < command->count; i++)
        arguments[i] = (char *)command->items[i];

    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return report_failure("run", command->items[0], error);
    if (output >= 0)
        error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!error)
        error = posix_spawnp(child, command->items[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return !error || report_failure("run", command->items[0], error);
}

static bool wait_for(pid_t child, const char *program)
{
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return report_failure("wait for", program, errno);
    if (WIFSIGNALED(status))
        fprintf(stderr, "clunkcc: error: '%s' died of signal %d (%s)\n", program, WTERMSIG(status),
                strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

// Returns 0 or an errno value. The text is NUL-terminated because arena memory is zeroed.
static int read_to_end(Arena *arena, int input, char **text, size_t *size)
{
    size_t capacity = 1 << 16;
    *text = arena_allocate(arena, capacity);
    *size = 0;
    for (;;) {
        *text = list_make_room(arena, *text, *size, &capacity, 1);
        ssize_t count = read(input, *text + *size, capacity - *size);
        if (count == 0)
            return 0;
        if (count > 0)
            *size += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
}

static bool run_capturing(Arena *arena, const TextList *command, char **output, size_t *size)
{
    const char *program = command->items[0];
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return report_failure("run", program, errno);
    pid_t child;
    bool started = start(arena, command, ends[1], &child);
    close(ends[1]);
    int error = read_to_end(arena, ends[0], output, size);
    close(ends[0]);
    bool succeeded = started && wait_for(child, program);
    return error ? report_failure("read the output of", program, error) : succeeded;
}

bool run_process(Arena *arena, const TextList *command, char **output, size_t *output_size)
{
    fflush(NULL); // What we have printed comes before what the child prints.
    size_t unwanted_size;
    if (output)
        return run_capturing(arena, command, output, output_size ? output_size : &unwanted_size);
    pid_t child;
    return start(arena, command, -1, &child) && wait_for(child, command->items[0]);
}

int mute_standard_error(void)
{
    int kept = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (kept >= 0 && sink >= 0)
        dup2(sink, STDERR_FILENO);
    if (sink >= 0)
        close(sink);
    return kept;
}

void restore_standard_error(int kept)
{
    if (kept < 0)
        return;
    dup2(kept, STDERR_FILENO);
    close(kept);
}
