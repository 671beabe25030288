#include "device/kernel_cache.h"

#include "device/cache.h"
#include "device/context.h"
#include "support/settings.h"

#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *clunk_kernel_cache(void)
{
    const char *path = clunk_devices.cache.temporary;
    return path ? path : clunk_settings()->cache_path;
}

bool clunk_kernel_cache_is_temporary(void)
{
    return clunk_devices.cache.temporary != NULL;
}

bool clunk_make_temporary_cache(void)
{
    const char *parent = secure_getenv("TMPDIR");
    char *path;
    if (asprintf(&path, "%s/openclunk-XXXXXX", parent && *parent == '/' ? parent : P_tmpdir) < 0)
        return false;
    bool is_made = mkdtemp(path) != NULL;
    if (is_made && clunk_cache_is_writable(path) &&
        atomic_compare_exchange_strong(&clunk_devices.cache.temporary, &(char *){NULL}, path))
        return true;
    if (is_made)
        rmdir(path);
    free(path);
    return clunk_devices.cache.temporary != NULL; // Another thread may have come first.
}

void clunk_remove_temporary_cache(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    int descriptor = dirfd(folder);
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(folder));)
        unlinkat(descriptor, entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}
