// Note [Exit]
//
// The program may exit while the driver is starting up or compiling, and must not wait for it. But
// the driver's exit handlers, such as the destructors of its compiler's tables, would then free
// what the opener is using. So we stand in front of __cxa_atexit, through which all are registered,
// and leave out the driver's if the opener is busy when the first of them is due.
#include "policy/opener.h"

#include "jobs/job.h"
#include "os/threads.h"
#include "support/range.h"
#include "support/team.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

// A forked child inherits BUSY without the thread, and so keeps to the host.
enum { IDLE, BUSY, EXITING_IDLE, EXITING_BUSY };
static atomic_int state;

typedef struct {
    void (*function)(void *);
    void *argument;
} Handler;

static bool is_busy_at_exit(void)
{
    int seen = state;
    while (seen < EXITING_IDLE &&
           !atomic_compare_exchange_weak(&state, &seen, seen == BUSY ? EXITING_BUSY : EXITING_IDLE))
        continue;
    return seen == BUSY || seen == EXITING_BUSY;
}

// A thread of the driver's gets here by unloading a library.
static void run_handler(void *argument)
{
    Handler handler = *(Handler *)argument;
    free(argument);
    if (clunk_thread_is_in_runtime() || !is_busy_at_exit())
        handler.function(handler.argument);
}

// A child would never exit if it inherited the C library's lock on handlers.
static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;

static void begin_registering(void)
{
    pthread_mutex_lock(&registering);
}

static void end_registering(void)
{
    pthread_mutex_unlock(&registering);
}

typedef int Registrar(void (*function)(void *), void *argument, void *library);

static int own_cxa_atexit(void (*function)(void *), void *argument, void *library)
{
    static _Atomic(Registrar *) next;
    if (!next)
        next = (Registrar *)(uintptr_t)dlsym(RTLD_NEXT, "__cxa_atexit");
    if (!clunk_thread_is_in_runtime())
        return next(function, argument, library);
    Handler *handler = malloc(sizeof *handler);
    if (!handler)
        return -1;
    *handler = (Handler){function, argument};
    begin_registering();
    int status = next(run_handler, handler, library);
    end_registering();
    return status;
}

// Weak, so that a sanitizer may have its own.
Registrar clunk_cxa_atexit __asm__("__cxa_atexit") __attribute__((weak, alias("own_cxa_atexit")));

static void prepare_for_fork(void)
{
    pthread_atfork(begin_registering, end_registering, end_registering);
}

static void *open_for(void *argument)
{
    ClunkDossier *dossier = argument;
    clunk_enter_runtime();
    clunk_rehearse_job(dossier->entry);
    clunk_leave_runtime();
    dossier->is_ready = true;
    atomic_compare_exchange_strong(&state, &(int){BUSY}, IDLE);
    return NULL;
}

// Where there can be no thread, the first job opens the device.
void clunk_start_opening(ClunkDossier *dossier)
{
    if (dossier->is_ready || !atomic_compare_exchange_strong(&state, &(int){IDLE}, BUSY))
        return;
    int program_errno = errno;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_fork);
    pthread_t thread;
    clunk_enter_runtime();
    if ((uintptr_t)dlsym(RTLD_DEFAULT, "__cxa_atexit") == (uintptr_t)own_cxa_atexit &&
        clunk_start_thread(&thread, open_for, dossier)) {
        pthread_detach(thread);
    } else {
        dossier->is_ready = true;
        state = IDLE;
    }
    clunk_leave_runtime();
    errno = program_errno;
}

bool clunk_is_open_for(const ClunkDossier *dossier)
{
    return dossier->is_ready && state == IDLE;
}

// Where the loaders of ocl-icd and Khronos look.
bool clunk_may_have_drivers(void)
{
    const char *named = getenv("OCL_ICD_VENDORS");
    if (getenv("OCL_ICD_FILENAMES") || getenv("OPENCL_VENDOR_PATH"))
        return true;
    DIR *folder = opendir(named && *named ? named : "/etc/OpenCL/vendors");
    if (!folder)
        return errno == ENOTDIR;
    const struct dirent *file = readdir(folder);
    while (file && !strstr(file->d_name, ".icd"))
        file = readdir(folder);
    closedir(folder);
    return file != NULL;
}
