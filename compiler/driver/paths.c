#include "driver/paths.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *last_component(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// The dot before the suffix, or the end of the path.
static const char *end_of_stem(const char *path)
{
    const char *dot = strrchr(last_component(path), '.');
    return dot ? dot : path + strlen(path);
}

const char *path_folder(Arena *arena, const char *path)
{
    size_t length = (size_t)(last_component(path) - path);
    if (length == 0)
        return ".";
    return arena_copy_text(arena, path, length > 1 ? length - 1 : 1);
}

const char *path_stem(Arena *arena, const char *path)
{
    const char *start = last_component(path);
    return arena_copy_text(arena, start, (size_t)(end_of_stem(path) - start));
}

const char *path_suffix(const char *path)
{
    const char *end = end_of_stem(path);
    return *end ? end + 1 : end;
}

const char *path_with_suffix(Arena *arena, const char *path, const char *suffix)
{
    return arena_format(arena, "%.*s.%s", (int)(end_of_stem(path) - path), path, suffix);
}

const char *working_folder(Arena *arena)
{
    char folder[PATH_MAX];
    return getcwd(folder, sizeof folder) ? arena_format(arena, "%s", folder) : ".";
}

const char *path_from(Arena *arena, const char *folder, const char *path)
{
    return path[0] == '/' ? path : arena_format(arena, "%s/%s", folder, path);
}

const char *path_without_dots(Arena *arena, const char *path)
{
    const char *result = "";
    for (char *rest = arena_format(arena, "%s", path); rest;) {
        const char *part = strsep(&rest, "/");
        if (strcmp(part, "..") == 0 && *result)
            result = arena_copy_text(arena, result, (size_t)(strrchr(result, '/') - result));
        else if (*part && strcmp(part, ".") != 0 && strcmp(part, "..") != 0)
            result = arena_format(arena, "%s/%s", result, part);
    }
    return *result ? result : "/";
}

bool is_same_file(const char *first, const char *second)
{
    struct stat one, other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}
