#include "threads/cells.h"

#include "heap/allocator.h"
#include "support/error.h"

#include <pthread.h>

enum { MAX_FREE_CELLS = 4096 };

CLUNK_THREAD_LOCAL ClunkCellList clunk_free_cells;

static CLUNK_THREAD_LOCAL bool has_list;
static pthread_key_t list_key;
static bool has_key;

void *clunk_allocate_aligned(size_t size, size_t alignment)
{
    void *block;
    if (clunk_allocator()->posix_memalign(&block, alignment, size) != 0)
        clunk_die("out of memory for tasks or the views of reducers");
    return block;
}

static void empty_list(void *unused)
{
    (void)unused;
    while (clunk_free_cells.first)
        clunk_allocator()->free(clunk_cell_take());
    clunk_free_cells.room = 0;
}

__attribute__((constructor(101))) static void create_key(void)
{
    has_key = pthread_key_create(&list_key, empty_list) == 0;
}

// After dlclose, a thread that ends would call code that is gone.
__attribute__((destructor)) static void delete_key(void)
{
    if (has_key)
        pthread_key_delete(list_key);
}

void clunk_cell_release_slowly(void *cell)
{
    clunk_allocator()->free(cell);
    if (has_list || !has_key)
        return;
    has_list = true;
    if (pthread_setspecific(list_key, &clunk_free_cells) == 0)
        clunk_free_cells.room = MAX_FREE_CELLS;
}
