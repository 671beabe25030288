#include "threads/cells.h"

#include "heap/allocator.h"
#include "support/error.h"
#include "threads/context.h"

#include <pthread.h>

enum { MAX_FREE_CELLS = 4096 };

static ClunkCellLists *const lists = &clunk_scheduler.cell_lists;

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
    while (clunk_thread.clunk_free_cells)
        clunk_allocator()->free(clunk_cell_take());
    clunk_thread.clunk_cell_room = 0;
}

// Another copy of the runtime may have come first.
__attribute__((constructor(101))) static void create_key(void)
{
    if (!lists->empty_list && pthread_key_create(&lists->key, empty_list) == 0)
        lists->empty_list = empty_list;
}

// After dlclose, a thread that ends would call code that is gone.
__attribute__((destructor)) static void delete_key(void)
{
    if (lists->empty_list == empty_list)
        pthread_key_delete(lists->key);
}

void clunk_cell_release_slowly(void *cell)
{
    clunk_allocator()->free(cell);
    if (clunk_thread.clunk_has_cell_list || !lists->empty_list)
        return;
    clunk_thread.clunk_has_cell_list = true;
    if (pthread_setspecific(lists->key, &clunk_thread) == 0)
        clunk_thread.clunk_cell_room = MAX_FREE_CELLS;
}
