// The pool: memory that never moves, for the scheduler's records and the tasks' escaping variables.
// Blocks come in powers of two, and each worker keeps a free list for each size.
//
// Note [Recycling]
// One worker often frees what another has allocated. So at the end of a round a worker leaves its
// long lists in a depot, for whoever runs short in a later one. Rounds alternate between two
// depots, filling one and emptying the other, which rules out the ABA problem.

enum { CLUNK_CHUNK_UNITS = 32, CLUNK_LONG_LIST_UNITS = 128 };
#define CLUNK_SHARDS clamp(CLUNK_WIDTH / 256, 1, (int)CLUNK_DEPOT_SHARDS)

// The pool is used as many types.
#define CLUNK_RECORD struct __attribute__((may_alias))

typedef CLUNK_RECORD
{
    ClunkPoolBlock next, next_list;
    uint length;
}
ClunkFreeBlock;

CLUNK_INLINE Pointer clunk_block_pointer(const Worker *w, ClunkPoolBlock block)
{
    return w->launch.pool + (ulong)block * CLUNK_UNIT_BYTES;
}

CLUNK_INLINE ClunkPoolBlock clunk_block_at(const Worker *w, Pointer pointer)
{
    return (ClunkPoolBlock)((pointer - w->launch.pool) / CLUNK_UNIT_BYTES);
}

#define CLUNK_IN_POOL(Type, w, block) \
    ((global Type *)clunk_in_pool(w, clunk_block_pointer(w, block)))

CLUNK_INLINE uint clunk_size_class(ulong bytes)
{
    return bytes <= 32 ? 0 : 59 - (uint)clz(bytes - 1);
}

CLUNK_INLINE volatile global ClunkPoolBlock *clunk_depot(Worker *w, uint side, uint size_class)
{
    uint shard = (w->id + CLUNK_STATE(w)->depot_turn++) % CLUNK_SHARDS;
    return &w->control->depot[(w->launch.round + side) % 2][size_class][shard];
}

CLUNK_INLINE ClunkPoolBlock clunk_take_list(Worker *w, uint size_class)
{
    volatile global ClunkPoolBlock *depot = clunk_depot(w, 1, size_class);
    ClunkPoolBlock list = *depot;
    while (list) {
        ClunkPoolBlock next = CLUNK_IN_POOL(ClunkFreeBlock, w, list)->next_list;
        ClunkPoolBlock seen = atomic_cmpxchg(depot, list, next);
        if (seen == list)
            break;
        list = seen;
    }
    return list;
}

CLUNK_RARE void clunk_leave_long_lists(Worker *w)
{
    for (; w->long_lists; w->long_lists &= w->long_lists - 1) {
        uint size_class = clunk_ctz_32(w->long_lists);
        ClunkPoolBlock list = CLUNK_STATE(w)->free_lists[size_class];
        CLUNK_STATE(w)->free_lists[size_class] = 0;
        if (list)
            CLUNK_IN_POOL(ClunkFreeBlock, w, list)->next_list =
                atomic_xchg(clunk_depot(w, 0, size_class), list);
    }
}

CLUNK_INLINE ClunkPoolBlock clunk_extend_pool(Worker *w, uint units)
{
    // Looking first keeps large requests that must fail from wrapping the counter.
    global ClunkWord *top = &CLUNK_STATUS(w)->pool_top;
    bool may_fit =
        units <= CLUNK_CHUNK_UNITS || (ulong)CLUNK_PEEK(*top) + units <= w->launch.pool_units;
    ClunkPoolBlock block = may_fit ? atomic_add(top, units) : w->launch.pool_units;
    if ((ulong)block + units > w->launch.pool_units) {
        clunk_stop(w, CLUNK_STOP_POOL_FULL, (ulong)units * CLUNK_UNIT_BYTES);
        return 0;
    }
    if (block + units > w->launch.pool_alarm)
        clunk_halt_rounds(w);
    return block;
}

// Small blocks are cut from a chunk of the worker's own, which saves most of the atomics.
CLUNK_INLINE ClunkPoolBlock clunk_fresh_block(Worker *w, uint units)
{
    global ClunkState *state = CLUNK_STATE(w);
    bool is_small = units < CLUNK_CHUNK_UNITS;
    ClunkPoolBlock block = state->chunk;
    if (!is_small || block + units > state->chunk_end) {
        block = clunk_extend_pool(w, is_small ? CLUNK_CHUNK_UNITS : units);
        if (!is_small || !block)
            return block;
        state->chunk_end = block + CLUNK_CHUNK_UNITS;
    }
    state->chunk = block + units;
    return block;
}

// Returns 0 after stopping the job.
CLUNK_INLINE ClunkPoolBlock clunk_allocate(Worker *w, ulong bytes)
{
    uint size_class = clunk_size_class(bytes);
    if (size_class >= CLUNK_SIZE_CLASSES) {
        clunk_stop(w, CLUNK_STOP_POOL_FULL, bytes);
        return 0;
    }
    global ClunkState *state = CLUNK_STATE(w);
    uint units = 2u << size_class;
    ClunkPoolBlock block = state->free_lists[size_class];
    if (!block && state->chunk + units > state->chunk_end)
        block = clunk_take_list(w, size_class);
    if (!block)
        return clunk_fresh_block(w, units);
    state->free_lists[size_class] = CLUNK_IN_POOL(ClunkFreeBlock, w, block)->next;
    return block;
}

// Overwrites only the first three words.
CLUNK_INLINE void clunk_free(Worker *w, ClunkPoolBlock block, ulong bytes)
{
    uint size_class = clunk_size_class(bytes);
    ClunkPoolBlock next = CLUNK_STATE(w)->free_lists[size_class];
    global ClunkFreeBlock *freed = CLUNK_IN_POOL(ClunkFreeBlock, w, block);
    freed->length = next ? CLUNK_IN_POOL(ClunkFreeBlock, w, next)->length + 1 : 1;
    freed->next = next;
    CLUNK_STATE(w)->free_lists[size_class] = block;
    if ((ulong)freed->length << (size_class + 1) >= CLUNK_LONG_LIST_UNITS)
        w->long_lists |= 1u << size_class;
}

// For the device library.
CLUNK_INLINE Pointer clunk_reserve(Worker *w, Pointer storage, ulong bytes)
{
    return storage ? storage : clunk_block_pointer(w, clunk_allocate(w, bytes));
}

CLUNK_INLINE void clunk_release(Worker *w, Pointer storage, ulong bytes)
{
    if (storage)
        clunk_free(w, clunk_block_at(w, storage), bytes);
}

// For a size that is a constant, the head of a second free list can stay in a register. That saves
// two waits for memory each way.
CLUNK_INLINE ClunkPoolBlock clunk_allocate_fixed(Worker *w, ulong bytes)
{
    uint size_class = clunk_size_class(bytes);
    ClunkPoolBlock block = size_class < CLUNK_SPARE_CLASSES ? w->spares[size_class] : 0;
    if (CLUNK_RARELY(!block))
        return clunk_allocate(w, bytes);
    w->spares[size_class] = CLUNK_IN_POOL(ClunkFreeBlock, w, block)->next;
    return block;
}

CLUNK_INLINE void clunk_free_fixed(Worker *w, ClunkPoolBlock block, ulong bytes)
{
    uint size_class = clunk_size_class(bytes);
    if (size_class >= CLUNK_SPARE_CLASSES) {
        clunk_free(w, block, bytes);
        return;
    }
    CLUNK_IN_POOL(ClunkFreeBlock, w, block)->next = w->spares[size_class];
    w->spares[size_class] = block;
}

// An activation's escaping variables: `storage` is null until they are first needed.
CLUNK_INLINE Pointer clunk_reserve_locals(Worker *w, Pointer storage, ulong bytes)
{
    return storage ? storage : clunk_block_pointer(w, clunk_allocate_fixed(w, bytes));
}

CLUNK_INLINE void clunk_release_locals(Worker *w, Pointer storage, ulong bytes)
{
    if (storage)
        clunk_free_fixed(w, clunk_block_at(w, storage), bytes);
}

CLUNK_RARE void clunk_free_spares(Worker *w)
{
#pragma unroll
    for (int size_class = 0; size_class < CLUNK_SPARE_CLASSES; size_class++)
        for (ClunkPoolBlock block = w->spares[size_class], next; block; block = next) {
            next = CLUNK_IN_POOL(ClunkFreeBlock, w, block)->next;
            clunk_free(w, block, 32 << size_class);
        }
}

// Scratch memory, for alloca and variable-length arrays. This header precedes each block's data.
typedef CLUNK_RECORD
{
    Pointer older;
    ulong bytes;
}
ClunkScratch;

// Small blocks all have one size, so that their free list is in a register.
enum { CLUNK_SMALL_SCRATCH = 64 };

CLUNK_INLINE Pointer clunk_push_scratch(Worker *w, Pointer chain, ulong bytes)
{
    bytes = add_sat(bytes, (ulong)sizeof(ClunkScratch));
    ClunkPoolBlock block = bytes <= CLUNK_SMALL_SCRATCH
                               ? clunk_allocate_fixed(w, CLUNK_SMALL_SCRATCH)
                               : clunk_allocate(w, bytes);
    *CLUNK_IN_POOL(ClunkScratch, w, block) = (ClunkScratch){chain, bytes};
    return clunk_block_pointer(w, block) + sizeof(ClunkScratch);
}

CLUNK_INLINE void clunk_free_scratch(Worker *w, Pointer chain)
{
    while (chain) {
        ClunkPoolBlock block = clunk_block_at(w, chain - sizeof(ClunkScratch));
        ClunkScratch header = *CLUNK_IN_POOL(ClunkScratch, w, block);
        if (header.bytes <= CLUNK_SMALL_SCRATCH)
            clunk_free_fixed(w, block, CLUNK_SMALL_SCRATCH);
        else
            clunk_free(w, block, header.bytes);
        chain = header.older;
    }
}

// A declaration that is reached again replaces its array, unless a child may still be using it.
CLUNK_INLINE Pointer clunk_renew_scratch(Worker *w, Pointer chain, ulong bytes)
{
    if (!clunk_has_children(w)) {
        clunk_free_scratch(w, chain);
        chain = 0;
    }
    return clunk_push_scratch(w, chain, bytes);
}
