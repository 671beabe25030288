// How a flat loop follows pointers, beyond memory.cl. A correct program stays within the object
// that a base points into, so only bases are checked, which the device's compiler can do outside
// loops.

#if CLUNK_SHARED_MEMORY

// With base and offset apart, a CPU's compiler can follow the address and vectorise the loop.
#define INDEXED_AT(Type, base, offset) (*(global Any_##Type *)((global uchar *)(base) + (offset)))
#define VOUCHED_AT INDEXED_AT

#else

// The rows of a matrix mostly lie in one region, so the last is remembered.
CLUNK_INLINE Pointer clunk_to_device_by_last(Worker *w, ulong address)
{
    if (address - w->last_host < w->last_size)
        return address + w->last_shift;
    if (clunk_is_in_pool(w, address - w->launch.pool_host))
        return clunk_to_device(w, address);
    global const ClunkRegion *region = clunk_find_region(w, address, true);
    w->last_host = region->host;
    w->last_size = region->size;
    w->last_shift = CLUNK_DEVICE_BASE + region->offset - region->host;
    return clunk_by_region(region, address);
}

#define clunk_to_device clunk_to_device_by_last

// After a fault the offset may be nonsense. A loop with no checked accesses has no faults, and so
// pays nothing for that.
CLUNK_INLINE global uchar *clunk_vouched(const Worker *w, Pointer base, long offset)
{
    // As a number, or NVIDIA's compiler adds these up again at each access.
    global uchar *start = (global uchar *)((ulong)w->memory - CLUNK_DEVICE_BASE + base);
    return w->has_fault ? w->memory : start + offset;
}

CLUNK_INLINE global uchar *clunk_indexed(Worker *w, Pointer base, long offset, uint alignment)
{
    bool is_valid = base - CLUNK_DEVICE_BASE < w->launch.memory_size &&
                    ((base + offset) & (alignment - 1)) == 0;
    w->fault = w->has_fault || is_valid ? w->fault : base + offset;
    w->has_fault |= !is_valid;
    return clunk_vouched(w, base, offset);
}

#define INDEXED_AT(Type, base, offset) \
    (*(global Any_##Type *)clunk_indexed(w, base, offset, __alignof__(Type)))
#if CLUNK_WARY
#define VOUCHED_AT INDEXED_AT
#else
// The plan has checked the base.
#define VOUCHED_AT(Type, base, offset) (*(global Any_##Type *)clunk_vouched(w, base, offset))
#endif

#endif
