// Stands in front of malloc, also for other libraries. A new block has no history, and to free one
// is to write all of it. The definitions are weak, so a program may have its own.
#include "tools/races/real.h"
#include "tools/races/shadow.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static Process *const process = &clunk_process;

void clunk_note_block(void *block, size_t size, uintptr_t code)
{
    real_pthread_mutex_lock(&process->heap_lock);
    Slot *slot = clunk_table_add(&process->heap_arena, &process->blocks, (uintptr_t)block, 0);
    slot->value = size;
    slot->detail = code;
    real_pthread_mutex_unlock(&process->heap_lock);
}

static HeapBlock block_in(const Slot *slot)
{
    return slot ? (HeapBlock){slot->key, slot->value, slot->detail} : (HeapBlock){0};
}

HeapBlock clunk_block_at(uintptr_t start)
{
    real_pthread_mutex_lock(&process->heap_lock);
    HeapBlock block = block_in(clunk_table_find(&process->blocks, start, 0));
    real_pthread_mutex_unlock(&process->heap_lock);
    return block;
}

HeapBlock clunk_block_around(uintptr_t address, long *cost)
{
    HeapBlock block = {0};
    real_pthread_mutex_lock(&process->heap_lock);
    *cost += (long)process->blocks.capacity;
    FOR_EACH_SLOT(slot, process->blocks)
    if (address - slot->key < slot->value)
        block = block_in(slot);
    real_pthread_mutex_unlock(&process->heap_lock);
    return block;
}

// Without intervals, all that has been recorded stays in series with the block's users.
static void renew(void *start, size_t size)
{
    if (clunk_thread.detector && clunk_thread.detector->intervals.count)
        clunk_forget(clunk_thread.detector, (uintptr_t)start, size);
}

static void *begin_block(void *block, size_t size, uintptr_t code)
{
    if (block) {
        clunk_note_block(block, size, code);
        renew(block, malloc_usable_size(block));
    }
    return block;
}

// Beyond the first, only pages that have stamps get more: most of a block may never be touched.
static void check_release(Detector *detector, HeapBlock block, uintptr_t code)
{
    uintptr_t end = block.start + ((block.size + 7) & ~(uintptr_t)7);
    for (uintptr_t start = block.start, stop; start < end; start = stop) {
        stop = end_within_page(start, end);
        const ShadowPage *page = find_page(detector, start);
        if (start == block.start || (page && *page))
            clunk_check_access(detector, &(Access){start, stop - start, code, .is_write = true});
    }
}

static HeapBlock end_block(void *start, uintptr_t code)
{
    if (clunk_thread.checking)
        check_release(clunk_thread.checking, clunk_block_at((uintptr_t)start), code);
    real_pthread_mutex_lock(&process->heap_lock);
    Slot *slot = clunk_table_find(&process->blocks, (uintptr_t)start, 0);
    HeapBlock block = block_in(slot);
    if (slot)
        clunk_table_remove(&process->blocks, slot);
    real_pthread_mutex_unlock(&process->heap_lock);
    return block;
}

WEAK void *malloc(size_t size)
{
    return begin_block(__libc_malloc(size), size, CALLER);
}

WEAK void *calloc(size_t count, size_t size)
{
    return begin_block(__libc_calloc(count, size), count * size, CALLER);
}

WEAK void *realloc(void *block, size_t size)
{
    HeapBlock old = block ? end_block(block, CALLER) : (HeapBlock){0};
    void *moved = __libc_realloc(block, size);
    if (!moved && size && old.start)
        clunk_note_block(block, old.size, old.code);
    return begin_block(moved, size, CALLER);
}

WEAK void *memalign(size_t alignment, size_t size)
{
    return begin_block(__libc_memalign(alignment, size), size, CALLER);
}

WEAK void *aligned_alloc(size_t alignment, size_t size)
{
    return begin_block(__libc_memalign(alignment, size), size, CALLER);
}

WEAK void *valloc(size_t size)
{
    return begin_block(__libc_memalign((size_t)getpagesize(), size), size, CALLER);
}

WEAK int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *block = begin_block(__libc_memalign(alignment, size), size, CALLER);
    if (!block)
        return ENOMEM;
    check_range(result, sizeof *result, true, CALLER);
    *result = block;
    return 0;
}

WEAK void free(void *block)
{
    if (block)
        end_block(block, CALLER);
    __libc_free(block);
}

#define WRAP_MMAP(name, Offset) \
    WRAPPER(void *, name, void *place, size_t size, int access, int flags, int file, Offset at) \
    { \
        void *start = real_##name(place, size, access, flags, file, at); \
        if (start != MAP_FAILED) \
            renew(start, size); \
        return start; \
    }

WRAP_MMAP(mmap, off_t)
WRAP_MMAP(mmap64, off64_t)
