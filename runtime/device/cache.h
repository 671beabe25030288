// Built kernels on disk. Whatever goes wrong here only costs a rebuild, so nothing reports errors.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Starts as zero and digests everything that the entry depends on.
typedef struct {
    uint64_t low, high;
} ClunkCacheKey;

void clunk_cache_key_add(ClunkCacheKey *key, const char *text);

// The caller frees the entry. Returns NULL if there is no sound one.
unsigned char *clunk_cache_load(const char *directory, ClunkCacheKey key, size_t *size);
void clunk_cache_store(const char *directory, ClunkCacheKey key, const void *bytes, size_t size);
