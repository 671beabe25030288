#include "driver/files.h"

#include "driver/cleanup.h"
#include "driver/outputs.h"
#include "driver/paths.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool fail_on_file(const Driver *driver, const char *verb, const char *path)
{
    report_error(driver->diagnostics, (Location){0}, "cannot %s '%s': %s", verb, path,
                 strerror(errno));
    return false;
}

bool write_bytes(const Driver *driver, const char *path, Bytes bytes)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return fail_on_file(driver, "write", path);
    bool written = fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
    return (fclose(file) == 0 && written) || fail_on_file(driver, "write", path);
}

bool write_text(const Driver *driver, const char *path, const char *text)
{
    return write_bytes(driver, path, (Bytes){text, strlen(text)});
}

const char *temporary_path(const Driver *driver, const char *name, const char *suffix)
{
    static unsigned count;
    Arena *arena = driver->arena;
    const char *folder = temporary_folder(arena);
    if (!folder) {
        fail_on_file(driver, "create", "a temporary folder");
        return NULL;
    }
    return arena_format(arena, "%s/%.200s.%u.%s", path_from(arena, working_folder(arena), folder),
                        path_stem(arena, name), ++count, suffix);
}

static bool make_folders(const Driver *driver, const char *path)
{
    if (access(path, F_OK) == 0)
        return true;
    const char *parent = path_folder(driver->arena, path);
    if (strcmp(parent, path) != 0 && !make_folders(driver, parent))
        return false;
    remove_folder_on_failure(driver->arena, path);
    return mkdir(path, 0777) == 0 || errno == EEXIST || fail_on_file(driver, "create", path);
}

// Removes what an earlier run left under `path` if there is no such text now.
static bool emit_file(const Driver *driver, const char *path, const char *text)
{
    remove_on_failure(driver->arena, path);
    if (text)
        return write_text(driver, path, text);
    return unlink(path) == 0 || errno == ENOENT || fail_on_file(driver, "remove", path);
}

bool emit_files(const Driver *driver, const Input *input)
{
    return make_folders(driver, driver->options->emit_folder) &&
           emit_file(driver, emitted_path(driver, input, "cl"), input->translation.kernel) &&
           emit_file(driver, emitted_path(driver, input, "spec.c"), input->translation.host);
}
