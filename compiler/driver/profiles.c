#include "driver/profiles.h"

#include "driver/cleanup.h"
#include "driver/files.h"
#include "driver/outputs.h"
#include "driver/paths.h"

#include <string.h>
#include <unistd.h>

const char *profile_stem(const Driver *driver, const Input *input)
{
    Arena *arena = driver->arena;
    const Options *options = driver->options;
    if (options->counting == COUNTS_NOTHING && !options->uses_profile)
        return NULL;
    const char *output = output_path(driver, input), *name = path_stem(arena, input->path);
    if (options->stage != STAGE_LINK)
        return arena_format(arena, "%.*s%s", (int)(basename(output) - output), output,
                            path_stem(arena, output));
    if (options->inputs.count == 1 && strcmp(basename(output), name) == 0)
        return output;
    return arena_format(arena, "%s-%s", strcmp(output, "a.out") == 0 ? "a" : output, name);
}

static const char *seen_from_here(const Driver *driver, const char *path)
{
    return driver->folder ? path_from(driver->arena, driver->folder, path) : path;
}

// Other links may be compiling the same source.
const char *begin_profiled_object(const Driver *driver, const char *stem)
{
    const char *path = arena_format(driver->arena, "%s.clunk%d", stem, (int)getpid());
    remove_on_failure(driver->arena, seen_from_here(driver, path));
    return path;
}

bool move_profiled_object(const Driver *driver, const char *written, const char *output)
{
    const char *path = seen_from_here(driver, written);
    return write_bytes(driver, output, map_file(path)) &&
           (unlink(path) == 0 || fail_on_file(driver, "remove", path));
}
