// Knows the bounds of the program's heap blocks, by standing between it and the C library's
// malloc. The blocks are still the C library's, so any code may allocate and free them.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *start; // A multiple of 16.
    size_t size;
} ClunkHeapBlock;

// Takes over a mapping in which tasks have allocated `blocks`. From now on they are heap blocks
// like any other, which free and realloc accept. The mapping is unmapped with the last of them.
bool clunk_heap_adopt(void *mapping, size_t mapping_size, const ClunkHeapBlock *blocks,
                      size_t count);

// False if the program's calls do not reach our malloc and free: it has its own, or loaded us with
// dlopen. Images then copy whole mappings instead of blocks, and clunk_heap_adopt always fails.
bool clunk_heap_can_adopt(void);

// Whether each block has its size in the word before it, in glibc's format.
bool clunk_heap_has_glibc_headers(void);

// Hears of the program's blocks, on the thread that allocates or frees them. It must not call
// malloc, except from `will_resize`.
typedef struct {
    void (*allocated)(void *block);
    void (*will_resize)(void *block);
    bool (*postpones_free)(void *block); // If so, it calls free again later.
} ClunkHeapWatcher;

void clunk_heap_watch(const ClunkHeapWatcher *watcher);

// Also for blocks that the allocator beneath knows nothing of.
size_t clunk_heap_block_size(void *block);
