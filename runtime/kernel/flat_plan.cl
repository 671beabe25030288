// Cuts a loop's iterations into tiles. The cut depends only on the loop and the device, never on
// timing, so reducers are grouped alike on every run.

enum {
    // Enough tiles to even out the load; but merging views has a cost for each.
    CLUNK_WAVES = CLUNK_CPU ? 64 : 8,
    CLUNK_REDUCING_WAVES = CLUNK_CPU ? 64 : 2,
    // Past this many iterations for each work-item there are more tiles, so that launches are
    // short.
    CLUNK_LONG_RUN = CLUNK_CPU ? 1 << 20 : 1 << 10,
    CLUNK_MAX_TILES = 1 << 22,
    // A tile is at most 64 work-items wide if it can have several rows, which then share a cache.
    CLUNK_ROW_BITS = 6,
    CLUNK_UNKNOWN_COUNT = 1 << 20,
};

#define clunk_larger(a, b) max((ulong)(a), (ulong)(b))
#define clunk_put_bits(w, index, value) ((w)->new_plan->values[index] = (ulong)(value))
#define clunk_put_float(w, index, value) clunk_put_bits(w, index, as_uint(value))
#define clunk_put_double(w, index, value) clunk_put_bits(w, index, as_ulong(value))
#define clunk_get_bits(w, index) ((w)->plan->values[index])
#define clunk_get_float(w, index) as_float((uint)clunk_get_bits(w, index))
#define clunk_get_double(w, index) as_double(clunk_get_bits(w, index))

CLUNK_INLINE void clunk_rely_on_multiple(Worker *w, ulong value, uint alignment)
{
    if (!CLUNK_SHARED_MEMORY && value % alignment)
        w->new_plan->is_doubtful = w->status->is_doubtful = true;
}

CLUNK_INLINE void clunk_rely_on_pointer(Worker *w, Pointer pointer, uint alignment)
{
    if (!CLUNK_SHARED_MEMORY && pointer - CLUNK_DEVICE_BASE >= w->launch.memory_size)
        w->new_plan->is_doubtful = w->status->is_doubtful = true;
    clunk_rely_on_multiple(w, pointer, alignment);
}

CLUNK_INLINE uint clunk_bits_to_count(ulong count)
{
    return 64 - clz(count - 1);
}

CLUNK_INLINE ulong clunk_product(ulong a, ulong b)
{
    return mul_hi(a, b) ? ULONG_MAX : a * b;
}

CLUNK_INLINE ulong clunk_divide_up(ulong a, ulong b)
{
    return a <= b ? 1 : (a - 1) / b + 1;
}

CLUNK_INLINE uint clunk_most_groups(const Worker *w)
{
    ulong bytes = CLUNK_GROUP_SIZE * CLUNK_ITEM_BYTES(w);
    return bytes ? min(CLUNK_HALF_POOL(w) / bytes, (ulong)CLUNK_MAX_TILES) : CLUNK_MAX_TILES;
}

CLUNK_INLINE ulong clunk_tiles_wanted(const Worker *w, ulong iterations)
{
    ulong tiles = CLUNK_GROUPS * (w->shape.reduces ? CLUNK_REDUCING_WAVES : CLUNK_WAVES);
    tiles = clamp(iterations / CLUNK_GROUP_SIZE / CLUNK_LONG_RUN, tiles, (ulong)CLUNK_MAX_TILES);
    if (!w->shape.reduces)
        return tiles;
    // A large view has to be worth making.
    ulong bytes = max(w->shape.view_bytes, 8ul);
    ulong at_once = min((uint)CLUNK_GROUPS * (CLUNK_CPU ? 4 : 1), clunk_most_groups(w));
    tiles = min(tiles, max(iterations / CLUNK_GROUP_SIZE / bytes, at_once));
    return min(tiles, CLUNK_HALF_POOL(w) / bytes);
}

// Neighbours take neighbouring iterations of the innermost loop, as far as the shape allows.
// `counts` is changed to 1 for a level whose iterations are not to be spread over tiles.
CLUNK_INLINE void clunk_deal_lanes(const Worker *w, ulong *counts, uint *bits, uint left,
                                   ulong tiles)
{
    int depth = w->shape.depth;
    if (w->shape.has_crews) {
        bool is_alone =
            counts[0] >= CLUNK_GROUPS * CLUNK_GROUP_SIZE / 8 && counts[1] < CLUNK_GROUP_SIZE / 8;
        bits[0] = is_alone ? left : 0;
        bits[1] = is_alone ? 0 : clunk_bits_to_count(CLUNK_GROUP_SIZE);
        counts[1] = 1;
    } else if (w->shape.is_ordered) {
        // Work-items are in serial order if those that share an inner loop have no other.
        bool shares_inner = depth > 1 && counts[0] <= tiles && counts[1] >= CLUNK_GROUP_SIZE;
        bits[0] = shares_inner ? 0 : min(left, clunk_bits_to_count(counts[0]));
        bits[1] = shares_inner ? left : 0;
        counts[1] = shares_inner ? counts[1] : 1;
        counts[2] = 1;
    } else {
#pragma unroll
        for (int turn = 0; turn < 2 * CLUNK_MAX_DEPTH; turn++) {
            int level = CLUNK_MAX_DEPTH - 1 - turn % CLUNK_MAX_DEPTH;
            uint more = min(left, clunk_bits_to_count(counts[level]) - bits[level]);
            more = level && turn < CLUNK_MAX_DEPTH ? min(more, (uint)CLUNK_ROW_BITS) : more;
            bits[level] += more;
            left -= more;
        }
    }
}

// The counts are the nest's at each level and then within a work-item, or 0 if unknown. Only the
// first is exact.
CLUNK_INLINE void clunk_plan_tiles(Worker *w, ulong outer, ulong middle, ulong inner, ulong serial)
{
    ulong counts[CLUNK_MAX_DEPTH] = {outer, middle, inner}, shared = 1, work = 1;
    bool is_known[CLUNK_MAX_DEPTH];
#pragma unroll
    for (int level = 0; level < CLUNK_MAX_DEPTH; level++) {
        counts[level] = level < w->shape.depth ? counts[level] : 1;
        is_known[level] = counts[level];
        work = clunk_product(work, is_known[level] ? counts[level] : CLUNK_UNKNOWN_COUNT);
        if (!is_known[level])
            counts[level] = clamp(CLUNK_GROUPS * CLUNK_GROUP_SIZE / shared,
                                  min(8ul, (ulong)CLUNK_GROUP_SIZE), (ulong)CLUNK_GROUP_SIZE);
        shared = clunk_product(shared, counts[level]);
    }
    work = clunk_product(work, serial ? serial : CLUNK_UNKNOWN_COUNT);

    // A short loop goes to all compute units, with some of each group idle.
    uint left = clunk_bits_to_count(CLUNK_GROUP_SIZE), bits[CLUNK_MAX_DEPTH] = {0};
    while (left && shared >> left < CLUNK_UNITS)
        left--;
    ulong tiles_left = clunk_tiles_wanted(w, shared);
    clunk_deal_lanes(w, counts, bits, left, tiles_left);
    uint tile_count = 1, lanes = 1;
#pragma unroll
    for (int level = 0; level < CLUNK_MAX_DEPTH; level++) {
        if (level >= w->shape.depth)
            continue;
        ulong steps = is_known[level] ? ((counts[level] - 1) >> bits[level]) + 1 : 1;
        ulong steps_each = clunk_divide_up(steps, tiles_left);
        uint tiles = clunk_divide_up(steps, steps_each);
        w->new_plan->levels[level] = (ClunkLevel){steps_each << bits[level], tiles, bits[level]};
        tiles_left = (uint)tiles_left / tiles;
        tile_count *= tiles;
        lanes <<= bits[level];
    }

    // The scheduler does better with long inner loops that a few work-items would be left with.
    ulong items = (ulong)tile_count * lanes;
    bool is_narrow = items * (CLUNK_CPU ? 2 : 256) <= CLUNK_GROUPS * CLUNK_GROUP_SIZE &&
                     work / items >= CLUNK_UNKNOWN_COUNT / 64;
    w->status->is_declined = w->shape.may_decline && is_narrow && !w->has_fault;
    w->stopped = w->status->is_declined || w->has_fault;
    w->new_plan->lanes = lanes;
    w->new_plan->most_groups = clunk_most_groups(w);
    w->new_plan->iterations = w->status->iterations = clunk_product(shared, max(serial, 1ul));
    w->new_plan->tile_count = w->status->tile_count = w->stopped ? 0 : tile_count;
}

// Returns whether the loop can be flat on this device.
CLUNK_INLINE bool clunk_begin_plan(Worker *w)
{
    bool is_possible = clunk_most_groups(w) && (CLUNK_COHERENT || !w->shape.acquires);
    *w->status = (ClunkFlatStatus){.is_declined = !is_possible, .reduces = w->shape.reduces};
    w->new_plan->iterations = w->new_plan->tile_count = w->new_plan->is_doubtful = 0;
    return is_possible;
}
