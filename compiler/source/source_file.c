#include "source/source_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// A pipe or a terminal would not give us the text that it gave the preprocessor.
static FILE *open_regular_file(const char *path, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) && strcmp(path, "/dev/null") != 0) {
        errno = ESPIPE;
        return NULL;
    }
    *size = (size_t)status.st_size;
    return fopen(path, "rb");
}

SourceFile read_source_file(Arena *arena, const char *path)
{
    size_t size;
    FILE *stream = open_regular_file(path, &size);
    if (!stream)
        return (SourceFile){.path = path};
    char *text = arena_allocate(arena, size + 1);
    bool is_complete = fread(text, 1, size, stream) == size;
    fclose(stream);
    if (!is_complete) {
        errno = EIO;
        return (SourceFile){.path = path};
    }
    size_t mark_size = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    return (SourceFile){path, text + mark_size, size - mark_size, .is_library = false};
}
