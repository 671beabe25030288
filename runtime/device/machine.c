#include "device/machine.h"

#include "device/context.h"
#include "os/small_file.h"
#include "support/ranks.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Patterns, in lists that end with NULL.
static const char *const gpu_files[] = {"nvidia[0-9]*", "nvidiactl", "kfd",   "dxg",     "mali*",
                                        "kgsl*",        "nvgpu",     "nvmap", "galcore", NULL};
static const char *const render_files[] = {"renderD*", NULL};
static const char *const icd_files[] = {"*.icd", NULL};
static const char *const all_files[] = {"[!.]*", NULL};
static const char *const opencl_variables[] = {"*_VISIBLE_DEVICES=*",
                                               "CUDA_DEVICE_ORDER=*",
                                               "GPU_DEVICE_ORDINAL=*",
                                               "ZE_AFFINITY_MASK=*",
                                               "OCL_ICD_*",
                                               "OPENCL_*",
                                               "POCL_*",
                                               "RUSTICL_*",
                                               "OCLGRIND_*",
                                               "LD_PRELOAD=*",
                                               "LD_LIBRARY_PATH=*",
                                               NULL};

static bool matches(const char *const *patterns, const char *text)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

// A digest of some things, whatever their order.
typedef struct {
    ClunkCacheKey sum;
    size_t count;
} Survey;

static void add_item(Survey *survey, const char *name, uint64_t detail)
{
    ClunkCacheKey key = {detail, 0};
    clunk_cache_key_add(&key, name);
    survey->sum.low += key.low;
    survey->sum.high += key.high;
    survey->count++;
}

// Returns false, with errno set, if the folder cannot be listed.
static bool add_files(Survey *survey, const char *path, const char *const *patterns)
{
    DIR *folder = opendir(path);
    int descriptor = folder ? dirfd(folder) : -1;
    if (descriptor < 0)
        return false;
    for (const struct dirent *file = readdir(folder); file; file = readdir(folder))
        if (matches(patterns, file->d_name))
            add_item(survey, file->d_name, faccessat(descriptor, file->d_name, R_OK, 0) == 0);
    closedir(folder);
    return true;
}

static void add_contents(Survey *survey, const char *path)
{
    char text[256];
    if (clunk_read_small_file(path, text, sizeof text))
        add_item(survey, text, 0);
}

static void add_gpus(Survey *survey)
{
    add_files(survey, "/dev", gpu_files);
    add_files(survey, "/dev/dri", render_files);
}

// Where the loaders of ocl-icd and Khronos look. The first also takes the name of one OpenCL
// driver.
static void add_icds(Survey *survey)
{
    const char *named = getenv("OCL_ICD_VENDORS"), *usual = getenv("OPENCL_VENDOR_PATH");
    if (!named || !*named)
        add_files(survey, usual && *usual ? usual : "/etc/OpenCL/vendors", icd_files);
    else if (!add_files(survey, named, icd_files) && (errno == ENOTDIR || !strchr(named, '/')))
        add_item(survey, named, 0);
}

// A preloaded OpenCL driver, such as Oclgrind, needs neither a loader nor hardware.
static bool has_preloads(void)
{
    const char *preloads = getenv("LD_PRELOAD");
    return preloads && *preloads;
}

bool clunk_may_have_opencl(void)
{
    Survey survey = {0};
    add_icds(&survey);
    return survey.count > 0 || getenv("OCL_ICD_FILENAMES") || has_preloads();
}

bool clunk_may_have_gpu(void)
{
    Survey survey = {0};
    add_gpus(&survey);
    return survey.count > 0 || has_preloads();
}

static void make_machine_key(void)
{
    Survey survey = {0};
    add_icds(&survey);
    add_gpus(&survey);
    add_files(&survey, "/proc/driver/nvidia/gpus", all_files);
    add_contents(&survey, "/proc/driver/nvidia/version");
    add_item(&survey, "local rank", clunk_local_rank().index); // It chooses among the GPUs.
    for (char **variable = environ; variable && *variable; variable++)
        if (matches(opencl_variables, *variable))
            add_item(&survey, *variable, 0);
    clunk_devices.machine.key = survey.sum;
}

// OpenCL drivers add to the environment and to /dev once they are loaded, so the first answer
// stands.
ClunkCacheKey clunk_machine_key(void)
{
    pthread_once(&clunk_devices.machine.once, make_machine_key);
    return clunk_devices.machine.key;
}

void clunk_add_libraries_to_key(ClunkCacheKey *key)
{
    struct stat status = {0};
    stat("/etc/ld.so.cache", &status);
    clunk_cache_key_add_bytes(key, &status.st_mtim, sizeof status.st_mtim);
}
