// The user's cache on disk: built kernels, and small records. Whatever goes wrong here only costs
// some work again, so nothing reports errors. Any entry may be evicted; see eviction.h.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Starts as zero and digests everything that the entry depends on.
typedef struct {
    uint64_t low, high;
} ClunkCacheKey;

void clunk_cache_key_add(ClunkCacheKey *key, const char *text);
void clunk_cache_key_add_bytes(ClunkCacheKey *key, const void *bytes, size_t size);
// For OpenCL C. It leaves out lines that are comments or #line directives, which change whenever a
// comment in the user's source does.
void clunk_cache_key_add_code(ClunkCacheKey *key, const char *code);

// The caller frees the entry. Returns NULL if there is no sound one.
unsigned char *clunk_cache_load(const char *directory, ClunkCacheKey key, size_t *size);
// For an entry of a known size. Changes nothing if it returns false.
bool clunk_cache_read(const char *directory, ClunkCacheKey key, void *bytes, size_t size);
// Replaces the entry at one stroke. `size` is not 0.
bool clunk_cache_store(const char *directory, ClunkCacheKey key, const void *bytes, size_t size);
void clunk_cache_remove(const char *directory, ClunkCacheKey key);

// Makes the directory if need be, and tries it.
bool clunk_cache_is_writable(const char *directory);

// A process that is making an entry holds an flock on a file beside it, so that others need not.
typedef struct {
    char path[PATH_MAX];
} ClunkCacheLock;

ClunkCacheLock clunk_cache_lock_for(const char *directory, ClunkCacheKey key);
// Returns a descriptor, or -1 at once if the lock is not to be had.
int clunk_cache_lock(const ClunkCacheLock *lock);
void clunk_cache_unlock(const ClunkCacheLock *lock, int descriptor);
bool clunk_cache_is_locked(const ClunkCacheLock *lock);
