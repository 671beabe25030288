// The program's memory. A pointer that is stored anywhere is the host's address, so data is copied
// as plain bytes; a pointer in a scalar variable is the device's, so indexing needs no translation.

#if CLUNK_SHARED_MEMORY

#define clunk_to_device(w, address) ((Pointer)(address))
#define clunk_to_host(w, pointer) ((ulong)(pointer))
#define clunk_trusted(w, pointer) ((global uchar *)(pointer))
#define clunk_checked(w, pointer, alignment) ((global uchar *)(pointer))
#define clunk_has_faulted(w) false

#else

// Programs keep pointers a little outside their arrays, as in `a - 1` for indices from one.
#define CLUNK_SLACK 120

// The last region that starts at or before `key`, give or take the slack.
CLUNK_INLINE global const ClunkRegion *clunk_find_region(const Worker *w, ulong key, bool by_host)
{
    global const ClunkRegion *region = w->regions;
    for (uint count = w->launch.region_count; count > 1; count -= count / 2) {
        global const ClunkRegion *middle = region + count / 2;
        if ((by_host ? middle->host : middle->offset) <= key + CLUNK_SLACK)
            region = middle;
    }
    return region;
}

CLUNK_INLINE bool clunk_is_in_pool(const Worker *w, ulong offset)
{
    return offset <= (ulong)w->launch.pool_units * CLUNK_UNIT_BYTES;
}

CLUNK_INLINE Pointer clunk_by_region(global const ClunkRegion *region, ulong address)
{
    ulong within = address - region->host;
    return within + CLUNK_SLACK <= region->size + 2 * CLUNK_SLACK
               ? CLUNK_DEVICE_BASE + region->offset + within
               : address;
}

CLUNK_INLINE Pointer clunk_to_device(const Worker *w, ulong address)
{
    if (clunk_is_in_pool(w, address - w->launch.pool_host))
        return address - w->launch.pool_host + w->launch.pool;
    return clunk_by_region(clunk_find_region(w, address, true), address);
}

CLUNK_INLINE ulong clunk_to_host(const Worker *w, Pointer pointer)
{
    if (clunk_is_in_pool(w, pointer - w->launch.pool))
        return pointer - w->launch.pool + w->launch.pool_host;
    ulong offset = pointer - CLUNK_DEVICE_BASE;
    if (offset >= w->launch.memory_size)
        return pointer;
    global const ClunkRegion *region = clunk_find_region(w, offset, false);
    return offset - region->offset + region->host;
}

#define clunk_trusted(w, pointer) ((w)->memory + ((pointer) - CLUNK_DEVICE_BASE))

// An address that was not copied is never followed. The host looks at it, and may bring in what it
// points at and start the job again. Later accesses may have been worked out from nonsense, so they
// are not made either.
CLUNK_INLINE global uchar *clunk_checked(Worker *w, Pointer pointer, uint alignment)
{
    ulong offset = pointer - CLUNK_DEVICE_BASE;
    bool is_valid = offset < w->launch.memory_size && (pointer & (alignment - 1)) == 0;
    w->fault = w->has_fault ? w->fault : pointer;
    w->has_fault |= !is_valid;
    return w->memory + (w->has_fault ? 0 : offset);
}

#define clunk_has_faulted(w) CLUNK_RARELY((w)->has_fault)

#endif

// For the generated code.
#define OBJECT(index) w->objects[index]
#define AT(Type, pointer) (*(global Any_##Type *)clunk_checked(w, pointer, __alignof__(Type)))
#define UNALIGNED_AT(Type, pointer) \
    (((global Unaligned_##Type *)clunk_checked(w, pointer, 1))->value)
#define VOLATILE_AT(Type, pointer) \
    (*(volatile global Any_##Type *)clunk_checked(w, pointer, __alignof__(Type)))
// Where the compiler knows that the address is good.
#define SURELY_AT(Type, pointer) (*(global Any_##Type *)clunk_trusted(w, pointer))
