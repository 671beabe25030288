// The launch that runs a loop's header. It is one work-item with cold caches, so it does no more
// than record what the others need, and tell the host how many iterations there are.

#define clunk_larger(a, b) max((ulong)(a), (ulong)(b))
#define clunk_put_bits(w, index, value) ((w)->new_plan->values[index] = (ulong)(value))
#define clunk_put_float(w, index, value) clunk_put_bits(w, index, as_uint(value))
#define clunk_put_double(w, index, value) clunk_put_bits(w, index, as_ulong(value))
#define clunk_get_bits(w, index) ((w)->plan->values[index])
#define clunk_get_float(w, index) as_float((uint)clunk_get_bits(w, index))
#define clunk_get_double(w, index) as_double(clunk_get_bits(w, index))

CLUNK_INLINE void clunk_rely_on_multiple(Worker *w, ulong value, uint alignment)
{
    w->is_doubtful |= !CLUNK_SHARED_MEMORY && value % alignment;
}

CLUNK_INLINE void clunk_rely_on_pointer(Worker *w, Pointer pointer, uint alignment)
{
    w->is_doubtful |= !CLUNK_SHARED_MEMORY && pointer - CLUNK_DEVICE_BASE >= w->launch.memory_size;
    clunk_rely_on_multiple(w, pointer, alignment);
}

CLUNK_INLINE void clunk_report_counts(Worker *w, ulong outer, ulong middle, ulong inner,
                                      ulong serial)
{
    ulong counts[] = {outer, middle, inner, serial};
    bool is_as_guessed = !w->has_fault && (CLUNK_WARY || !w->is_doubtful);
#pragma unroll
    for (int level = 0; level <= CLUNK_MAX_DEPTH; level++) {
        w->status->counts.at[level] = counts[level];
        is_as_guessed &= counts[level] >= w->slice.tiling.fewest.at[level] &&
                         counts[level] <= w->slice.tiling.most.at[level];
    }
    w->status->is_doubtful = w->is_doubtful;
    w->new_plan->is_as_guessed = w->status->is_as_guessed = is_as_guessed;
}

// Returns whether the loop can be flat on this device.
CLUNK_INLINE bool clunk_begin_plan(Worker *w)
{
    bool is_possible = CLUNK_GROUP_SIZE * CLUNK_ITEM_BYTES(w) <= CLUNK_HALF_POOL(w) &&
                       (CLUNK_COHERENT || !w->shape.acquires);
    global ClunkFlatStatus *status = w->status;
    status->shape = w->shape;
    status->is_declined = !is_possible;
    status->counts.at[0] = status->stop = status->is_as_guessed = status->claims = 0;
    w->new_plan->is_as_guessed = false;
    return is_possible;
}
