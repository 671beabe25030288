#include "device/eviction.h"

#include "support/array.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    HOUR = 60 * 60,
    DAY = 24 * HOUR,
    LONGEST_DISUSE = 90 * DAY,
    SIZE_LIMIT = 256 << 20,
    BLOCK_SIZE = 4096, // What the smallest file takes.
    KEY_DIGITS = 32,
};

typedef enum { FILE_FOREIGN, FILE_ENTRY, FILE_DRAFT, FILE_LOCK } FileKind;

typedef struct {
    char name[KEY_DIGITS + 1];
    time_t used;
    off_t size;
} Entry;

typedef struct {
    Entry *items;
    size_t count, capacity;
} Entries;

void clunk_cache_note_use(int file)
{
    struct stat status;
    if (fstat(file, &status) == 0 && time(NULL) - status.st_mtime > HOUR)
        futimens(file, NULL);
}

static FileKind kind_by_name(const char *name)
{
    if (strspn(name, "0123456789abcdef") != KEY_DIGITS)
        return FILE_FOREIGN;
    const char *suffix = name + KEY_DIGITS;
    if (!*suffix)
        return FILE_ENTRY;
    if (strcmp(suffix, ".lock") == 0)
        return FILE_LOCK;
    bool is_number = *suffix == '.' && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")];
    return is_number ? FILE_DRAFT : FILE_FOREIGN;
}

// Other programs name files by their hashes too.
static bool has_content_of(FileKind kind, int file, off_t size)
{
    char magic[sizeof CLUNK_CACHE_MAGIC];
    if (kind == FILE_LOCK)
        return size == 0;
    return read(file, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, CLUNK_CACHE_MAGIC, sizeof magic) == 0;
}

// Removes the file if it is stale, and otherwise lists it if it is an entry.
static void examine(int directory, const char *name, Entries *entries)
{
    FileKind kind = kind_by_name(name);
    struct stat status;
    if (kind == FILE_FOREIGN || fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    int file = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return;
    bool is_ours = has_content_of(kind, file, status.st_size);
    bool is_stale = time(NULL) - status.st_mtime > (kind == FILE_ENTRY ? LONGEST_DISUSE : DAY);
    if (is_ours && is_stale && flock(file, LOCK_SH | LOCK_NB) == 0) {
        unlinkat(directory, name, 0);
    } else if (is_ours && kind == FILE_ENTRY && CLUNK_MAKE_ROOM(entries)) {
        Entry *entry = &entries->items[entries->count++];
        *entry = (Entry){.used = status.st_mtime, .size = status.st_size + BLOCK_SIZE};
        memcpy(entry->name, name, KEY_DIGITS);
    }
    close(file);
}

static int compare_latest_first(const void *first, const void *second)
{
    time_t a = ((const Entry *)first)->used, b = ((const Entry *)second)->used;
    return (a < b) - (a > b);
}

void clunk_cache_evict(int directory)
{
    struct dirent **files;
    int file_count = scandirat(directory, ".", &files, NULL, NULL);
    if (file_count < 0)
        return;
    Entries entries = {0};
    for (int i = 0; i < file_count; i++) {
        examine(directory, files[i]->d_name, &entries);
        free(files[i]);
    }
    free((void *)files);
    if (entries.count == 0)
        return;
    qsort(entries.items, entries.count, sizeof(Entry), compare_latest_first);
    off_t total = 0;
    for (size_t i = 0; i < entries.count; i++)
        if ((total += entries.items[i].size) > SIZE_LIMIT)
            unlinkat(directory, entries.items[i].name, 0);
    free(entries.items);
}
