// One file for each entry, named by its key. A file is written under another name and renamed, so
// readers need no lock; its header catches whatever a crash or a full disk leaves behind.
#include "device/cache.h"

#include "device/context.h"
#include "device/eviction.h"
#include "support/error.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FORMAT_VERSION = 1 };

typedef struct {
    char magic[sizeof CLUNK_CACHE_MAGIC];
    uint64_t version;
    ClunkCacheKey key;
    uint64_t size, checksum;
} Header;

typedef struct {
    char text[64];
} Name;

void clunk_cache_key_add(ClunkCacheKey *key, const char *text)
{
    clunk_cache_key_add_bytes(key, text, strlen(text));
}

void clunk_cache_key_add_bytes(ClunkCacheKey *key, const void *bytes, size_t size)
{
    XXH128_hash_t part = XXH3_128bits(bytes, size);
    const uint64_t chain[] = {key->low, key->high, part.low64, part.high64};
    XXH128_hash_t digest = XXH3_128bits(chain, sizeof chain);
    *key = (ClunkCacheKey){digest.low64, digest.high64};
}

static bool is_continued(const char *line, size_t length)
{
    while (length && strchr(" \t\r", line[length - 1]))
        length--;
    return length && line[length - 1] == '\\';
}

static bool is_remark(const char *line, size_t length)
{
    const char *text = line + strspn(line, " ");
    return (strncmp(text, "//", strlen("//")) == 0 ||
            strncmp(text, "#line ", strlen("#line ")) == 0) &&
           !is_continued(line, length) && !memmem(line, length, "*/", strlen("*/"));
}

void clunk_cache_key_add_code(ClunkCacheKey *key, const char *code)
{
    bool minds_lines = strstr(code, "__LINE__") || strstr(code, "__FILE__"), continues = false;
    while (*code) {
        size_t length = strcspn(code, "\n");
        if (minds_lines || continues || !is_remark(code, length))
            clunk_cache_key_add_bytes(key, code, length);
        continues = is_continued(code, length);
        code += length + (code[length] != '\0');
    }
    clunk_cache_key_add(key, "\n");
}

static Header header_for(ClunkCacheKey key, const void *bytes, size_t size)
{
    return (Header){CLUNK_CACHE_MAGIC, FORMAT_VERSION, key, size, XXH3_64bits(bytes, size)};
}

static Name entry_name(ClunkCacheKey key)
{
    Name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
    return name;
}

// Failures show when the directory is opened.
static void make_directories(const char *directory)
{
    char *path = strdup(directory);
    if (!path)
        return;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
    free(path);
}

// Entries are code that we run, so nobody else may be able to plant one. Files are reached through
// the descriptor that was checked, in case the path is swapped meanwhile.
static int open_private_directory(const char *path)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return -1;
    struct stat status;
    if (fstat(directory, &status) == 0 && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return directory;
    if (!atomic_flag_test_and_set(&clunk_devices.cache.has_warned))
        clunk_warn("not keeping kernels in '%s', which another user can write to", path);
    close(directory);
    return -1;
}

static FILE *open_file(int directory, const char *name, int flags, const char *mode)
{
    int descriptor = openat(directory, name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (descriptor < 0)
        return NULL;
    FILE *file = fdopen(descriptor, mode);
    if (!file)
        close(descriptor);
    return file;
}

static unsigned char *read_entry(FILE *file, ClunkCacheKey key, size_t *size)
{
    struct stat status;
    Header found;
    if (fstat(fileno(file), &status) != 0 || status.st_size <= (off_t)sizeof found ||
        fread(&found, sizeof found, 1, file) != 1)
        return NULL;
    *size = (size_t)status.st_size - sizeof found;
    unsigned char *bytes = found.size == *size ? malloc(*size) : NULL;
    if (bytes && fread(bytes, *size, 1, file) == 1) {
        Header expected = header_for(key, bytes, *size);
        if (memcmp(&found, &expected, sizeof found) == 0)
            return bytes;
    }
    free(bytes);
    return NULL;
}

unsigned char *clunk_cache_load(const char *directory, ClunkCacheKey key, size_t *size)
{
    int descriptor = open_private_directory(directory);
    if (descriptor < 0)
        return NULL;
    Name name = entry_name(key);
    FILE *file = open_file(descriptor, name.text, O_RDONLY, "r");
    close(descriptor);
    if (!file)
        return NULL;
    unsigned char *bytes = read_entry(file, key, size);
    if (bytes)
        clunk_cache_note_use(fileno(file));
    fclose(file);
    return bytes;
}

bool clunk_cache_read(const char *directory, ClunkCacheKey key, void *bytes, size_t size)
{
    size_t found_size = 0;
    unsigned char *found = clunk_cache_load(directory, key, &found_size);
    bool is_read = found && found_size == size;
    if (is_read)
        memcpy(bytes, found, size);
    free(found);
    return is_read;
}

// Eviction reads the whole directory. That is nothing beside building a kernel, but small records
// are stored on every run, so only a share of them pay for it.
static bool pays_for_eviction(ClunkCacheKey key, size_t size)
{
    enum { LARGEST_RECORD = 4096, RECORDS_PER_EVICTION = 16 };
    return size > LARGEST_RECORD || key.low % RECORDS_PER_EVICTION == 1;
}

bool clunk_cache_store(const char *directory, ClunkCacheKey key, const void *bytes, size_t size)
{
    make_directories(directory);
    // Writing past `ulimit -f` would end the program by a signal.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && sizeof(Header) + size > limit.rlim_cur)
        return false;
    int descriptor = open_private_directory(directory);
    if (descriptor < 0)
        return false;
    Name name = entry_name(key), draft;
    snprintf(draft.text, sizeof draft.text, "%.32s.%d", name.text, (int)gettid());
    FILE *file = open_file(descriptor, draft.text, O_WRONLY | O_CREAT | O_TRUNC, "w");
    bool is_stored = false;
    if (file) {
        Header header = header_for(key, bytes, size);
        bool written =
            fwrite(&header, sizeof header, 1, file) == 1 && fwrite(bytes, size, 1, file) == 1;
        is_stored = fclose(file) == 0 && written &&
                    renameat(descriptor, draft.text, descriptor, name.text) == 0;
        if (!is_stored)
            unlinkat(descriptor, draft.text, 0);
    }
    if (pays_for_eviction(key, size))
        clunk_cache_evict(descriptor);
    close(descriptor);
    return is_stored;
}

void clunk_cache_remove(const char *directory, ClunkCacheKey key)
{
    int descriptor = open_private_directory(directory);
    if (descriptor < 0)
        return;
    unlinkat(descriptor, entry_name(key).text, 0);
    close(descriptor);
}

bool clunk_cache_is_writable(const char *directory)
{
    const ClunkCacheKey key = {0};
    bool is_writable = clunk_cache_store(directory, key, "", 1);
    clunk_cache_remove(directory, key);
    return is_writable;
}

ClunkCacheLock clunk_cache_lock_for(const char *directory, ClunkCacheKey key)
{
    ClunkCacheLock lock;
    snprintf(lock.path, sizeof lock.path, "%s/%.32s.lock", directory, entry_name(key).text);
    return lock;
}

int clunk_cache_lock(const ClunkCacheLock *lock)
{
    int descriptor = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

// Closing alone would leave the lock with any child that has inherited the descriptor.
static void let_go(int descriptor)
{
    flock(descriptor, LOCK_UN);
    close(descriptor);
}

// Another process may yet lock the file that has gone, so whoever takes a lock looks for the entry
// afterwards.
void clunk_cache_unlock(const ClunkCacheLock *lock, int descriptor)
{
    unlink(lock->path);
    let_go(descriptor);
}

bool clunk_cache_is_locked(const ClunkCacheLock *lock)
{
    int descriptor = open(lock->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0;
    let_go(descriptor);
    return is_locked;
}
