// A child that is cloned without an exit signal is hidden from wait, but execve makes it an
// ordinary one. So a hidden go-between starts the process, and leaves it an orphan.
//
// Both clones share the program's memory, and the thread-local storage of a caller that is
// suspended meanwhile. They make only system calls, and those directly, past any sanitizer.
#include "os/process/detached.h"

#include "support/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 10, MAX_DESCRIPTORS = 1 << 20 };
// MFD_EXEC, which kernels before 6.3 refuse and later ones may demand.
enum { MEMORY_FILE_EXECUTES = 0x10 };

typedef struct {
    const ClunkDetached *process;
    char *stacks; // The go-between's is above the other.
    long executable;
    bool is_adopted; // The orphan would become the program's child.
    ClunkDetachment result;
} Start;

CLUNK_UNCHECKED void clunk_close_all_descriptors(void)
{
    struct rlimit limit = {0};
    if (syscall(SYS_close_range, 0, ~0U, 0) == 0 ||
        syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) != 0)
        return;
    for (rlim_t descriptor = 0; descriptor < limit.rlim_cur && descriptor < MAX_DESCRIPTORS;
         descriptor++)
        syscall(SYS_close, descriptor);
}

CLUNK_UNCHECKED static bool fill_file(long file, const struct iovec *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    return syscall(SYS_pwritev, file, parts, count, 0L, 0L) == (long)size;
}

// Each call takes the lowest descriptor that is free.
CLUNK_UNCHECKED static bool open_standard_files(const ClunkDetached *process)
{
    return syscall(SYS_memfd_create, "input", 0) == STDIN_FILENO &&
           syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY) == STDOUT_FILENO &&
           syscall(SYS_dup, STDOUT_FILENO) == STDERR_FILENO &&
           syscall(SYS_openat, AT_FDCWD, process->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600) ==
               CLUNK_DETACHED_LOCK;
}

CLUNK_UNCHECKED static bool write_files(Start *start)
{
    const ClunkDetached *process = start->process;
    start->executable =
        syscall(SYS_memfd_create, process->name, MFD_CLOEXEC | MEMORY_FILE_EXECUTES);
    if (start->executable < 0)
        start->executable = syscall(SYS_memfd_create, process->name, MFD_CLOEXEC);
    return fill_file(start->executable, &process->executable, 1) &&
           fill_file(STDIN_FILENO, process->input, process->input_count);
}

CLUNK_UNCHECKED static int execute(void *argument)
{
    Start *start = argument;
    const char *arguments[] = {start->process->name, NULL};
    start->result = CLUNK_DETACHED_STARTED;
    syscall(SYS_execveat, start->executable, "", arguments, start->process->environment,
            AT_EMPTY_PATH);
    start->result = CLUNK_DETACHED_FAILED;
    return 0;
}

CLUNK_UNCHECKED static int go_between(void *argument)
{
    Start *start = argument;
    *start->process->has_begun = true;
    clunk_close_all_descriptors();
    // Not a session of its own, which the scheduler would grant as much time as the program's.
    syscall(SYS_setpgid, 0, 0);
    if (!open_standard_files(start->process))
        return 0;
    if (syscall(SYS_flock, CLUNK_DETACHED_LOCK, LOCK_EX | LOCK_NB) != 0) {
        start->result = errno == EWOULDBLOCK ? CLUNK_DETACHED_LOCKED_OUT : CLUNK_DETACHED_FAILED;
        return 0;
    }
    int child = write_files(start) ? clunk_clone(execute, start->stacks + STACK_BYTES,
                                                 CLONE_VM | CLONE_VFORK | SIGCHLD, start)
                                   : -1;
    if (child > 0 && start->is_adopted) {
        clunk_close_all_descriptors();
        syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
        syscall(SYS_wait4, child, NULL, 0, NULL);
    }
    return 0;
}

static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || getpid() == 1;
}

ClunkDetachment clunk_start_detached(const ClunkDetached *process)
{
    Start start = {.process = process,
                   .stacks = malloc((size_t)2 * STACK_BYTES),
                   .is_adopted = adopts_orphans(),
                   .result = CLUNK_DETACHED_FAILED};
    if (!start.stacks)
        return CLUNK_DETACHED_FAILED;
    int child = clunk_clone(go_between, start.stacks + (size_t)2 * STACK_BYTES,
                            CLONE_VM | CLONE_VFORK, &start);
    if (child > 0)
        waitpid(child, NULL, __WCLONE);
    free(start.stacks);
    return start.result;
}
