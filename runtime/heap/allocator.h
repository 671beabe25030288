// The allocator that the program would use without us: the C library's, a preloaded one or a
// sanitizer's.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void (*free)(void *block);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    size_t (*usable_size)(void *block);
} ClunkAllocator;

// Looking the allocator up may itself allocate. Such calls get a stand-in that offers only malloc,
// calloc, realloc and free.
const ClunkAllocator *clunk_allocator(void);

// The size of a block from the stand-in, which the real allocator must never see; 0 for others.
size_t clunk_allocator_early_size(const void *block);

// Whether `usable_size` comes from the same library as `malloc`, and so understands its blocks.
bool clunk_allocator_knows_sizes(void);
