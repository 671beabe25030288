#include "driver/cleanup.h"

#include "support/list.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Output {
    const char *path;
    const struct Output *next;
} Output;

static const char *_Atomic folder;
static const Output *_Atomic outputs, *_Atomic output_folders;

// Reads the folder because the host compiler may have left files of its own there, and with
// getdents64 because opendir is not safe in a signal handler.
static void remove_folder(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct dirent64 buffer[8];
    for (ssize_t size; (size = getdents64(descriptor, buffer, sizeof buffer)) > 0;) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)((const char *)buffer + offset);
            unlinkat(descriptor, entry->d_name, 0);
            offset += entry->d_reclen;
        }
    }
    close(descriptor);
    rmdir(path);
}

void clean_up(bool succeeded)
{
    if (folder)
        remove_folder(folder);
    for (const Output *output = outputs; output && !succeeded; output = output->next) {
        struct stat status;
        if (lstat(output->path, &status) == 0 && S_ISREG(status.st_mode))
            unlink(output->path);
    }
    for (const Output *output = output_folders; output && !succeeded; output = output->next)
        rmdir(output->path);
    folder = NULL;
    outputs = output_folders = NULL;
}

// A child that the signal has missed could still write an output, so wait for it. Closing its
// pipe keeps it from waiting for us.
static void clean_up_and_die(int signal_number)
{
    closefrom(STDERR_FILENO + 1);
    while (wait(NULL) > 0)
        continue;
    clean_up(false);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void clean_up_at_exit(void)
{
    clean_up(false);
}

static void watch_for_the_end(void)
{
    static const int fatal_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    static bool watching;
    if (watching)
        return;
    watching = true;
    atexit(clean_up_at_exit);
    struct sigaction action = {.sa_handler = clean_up_and_die}, earlier;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &earlier);
        if (earlier.sa_handler != SIG_IGN) // As it is under nohup.
            sigaction(fatal_signals[i], &action, NULL);
    }
}

const char *temporary_folder(Arena *arena)
{
    if (folder)
        return folder;
    watch_for_the_end();
    const char *parent = getenv("TMPDIR");
    if (!parent || access(parent, W_OK | X_OK) != 0)
        parent = "/tmp";
    folder = mkdtemp(arena_format(arena, "%s/clunkcc-XXXXXX", parent));
    return folder;
}

static void add_output(Arena *arena, const Output *_Atomic *list, const char *path)
{
    watch_for_the_end();
    Output *output = NEW(arena, Output);
    *output = (Output){path, *list};
    *list = output;
}

void remove_on_failure(Arena *arena, const char *path)
{
    add_output(arena, &outputs, path);
}

void remove_folder_on_failure(Arena *arena, const char *path)
{
    add_output(arena, &output_folders, path);
}
