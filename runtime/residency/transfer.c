// Regions hold much that is not the job's: allocator headers, the runtime's variables, other
// threads' data, read-only pages. So they travel by way of a snapshot, and only the bytes that
// differ from it are written back. Gaps between objects are treated no differently, since a job may
// have a pointer to an object there that we never found.
//
// A large object that nobody else can write to meanwhile skips the snapshot, and so does a long run
// of heap blocks, such as the rows of a matrix.
#include "residency/transfer.h"

#include "heap/blocks.h"
#include "support/array.h"
#include "support/bytes.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

// Small enough to be compared while it is still in the cache.
enum { WINDOW_SIZE = 4 << 20 };
// Reading this much takes about as long as starting another read.
enum { NEAR_BYTES = 64 << 10 };

// A region as it was sent. Consecutive spans that go by snapshot form a batch, which lies in the
// snapshot as it does in the buffer, so that one transfer moves it.
struct ClunkSpan {
    ClunkRange host;
    size_t offset;
    ClunkRoute route;
    ClunkHostObject object; // The first of a direct span.
    bool is_fragile;        // Some page may be unreadable.
    size_t position;        // In the snapshot.
    size_t batch_end;       // In the buffer.
};

void clunk_transfer_release(ClunkTransfer *transfer)
{
    free(transfer->items);
    free(transfer->snapshot);
    *transfer = (ClunkTransfer){0};
}

static size_t end_offset(const ClunkSpan *span)
{
    return span->offset + clunk_range_size(span->host);
}

// The index after the batch that starts at `first`. Any other span stands alone.
static size_t after_batch(const ClunkTransfer *transfer, size_t first)
{
    size_t next = first + 1;
    while (transfer->items[first].route == CLUNK_BY_SNAPSHOT && next < transfer->count &&
           transfer->items[next].route == CLUNK_BY_SNAPSHOT)
        next++;
    return next;
}

static void lay_out_snapshot(ClunkTransfer *transfer)
{
    ClunkSpan *spans = transfer->items;
    for (size_t first = 0, next; first < transfer->count; first = next) {
        next = after_batch(transfer, first);
        for (size_t i = first; i < next; i++) {
            spans[i].position = transfer->snapshot_size + (spans[i].offset - spans[first].offset);
            spans[i].batch_end = end_offset(&spans[next - 1]);
        }
        if (spans[first].route == CLUNK_BY_SNAPSHOT)
            transfer->snapshot_size += spans[first].batch_end - spans[first].offset;
    }
}

static bool take_snapshot(ClunkTransfer *transfer, ClunkError *error)
{
    if (transfer->snapshot_size == 0)
        return true;
    transfer->snapshot = malloc(transfer->snapshot_size);
    if (!transfer->snapshot)
        return clunk_fail(error, "out of memory for a copy of %zu bytes of the program's data",
                          transfer->snapshot_size);
    unsigned char *filled = transfer->snapshot;
    for (size_t i = 0; i < transfer->count; i++) {
        const ClunkSpan *span = &transfer->items[i];
        if (span->route != CLUNK_BY_SNAPSHOT)
            continue;
        unsigned char *copy = transfer->snapshot + span->position;
        memset(filled, 0, (size_t)(copy - filled));
        if (!span->is_fragile)
            clunk_bytes_copy(copy, span->host);
        else if (!clunk_bytes_copy_carefully(copy, span->host))
            return clunk_fail(error, "the system does not let the process read its own mappings");
        filled = copy + clunk_range_size(span->host);
    }
    return true;
}

static bool prepare(ClunkTransfer *transfer, const ClunkLayout *layout,
                    const ClunkHostObjects *objects, ClunkError *error)
{
    if (!clunk_array_reserve((void *)&transfer->items, &transfer->capacity, layout->count,
                             sizeof *transfer->items))
        return clunk_fail(error, "out of memory");
    for (size_t next = 0; transfer->count < layout->count; transfer->count++) {
        const ClunkPlacedRegion *region = &layout->items[transfer->count];
        ClunkSpan span = {region->host, region->offset, region->route, .object = region->object};
        for (; next < objects->count && objects->items[next].range.start < span.host.end; next++)
            span.is_fragile |= !clunk_object_is_stable(&objects->items[next]);
        if (span.is_fragile)
            span.route = CLUNK_BY_SNAPSHOT;
        transfer->items[transfer->count] = span;
    }
    lay_out_snapshot(transfer);
    return take_snapshot(transfer, error);
}

bool clunk_transfer_prepare(ClunkTransfer *transfer, const ClunkLayout *layout,
                            const ClunkHostObjects *objects, ClunkError *error)
{
    clunk_transfer_release(transfer);
    // Sending needs no read of the heap's blocks: a block goes directly only if there is no other
    // thread to free it.
    clunk_blocks_begin_read();
    bool is_prepared = prepare(transfer, layout, objects, error);
    clunk_blocks_end_read();
    return is_prepared;
}

// The one span that has all of the range, or NULL.
static const ClunkSpan *find_span(const ClunkTransfer *transfer, ClunkRange range)
{
    const ClunkSpan *spans = transfer->items;
    size_t rank = clunk_range_rank(spans, transfer->count, sizeof *spans, range.start);
    return rank > 0 && range.end <= spans[rank - 1].host.end ? &spans[rank - 1] : NULL;
}

static size_t offset_in(const ClunkSpan *span, uintptr_t address)
{
    return span->offset + (address - span->host.start);
}

static bool send_span(const ClunkTransfer *transfer, const ClunkSpan *span, ClunkDevice *device,
                      const ClunkBuffer *buffer, ClunkError *error)
{
    const void *bytes = span->route == CLUNK_BY_SNAPSHOT ? transfer->snapshot + span->position
                                                         : clunk_pointer(span->host.start);
    return clunk_buffer_write(device, buffer, span->offset, span->batch_end - span->offset, bytes,
                              error);
}

bool clunk_transfer_send(const ClunkTransfer *transfer, ClunkDevice *device,
                         const ClunkBuffer *buffer, const ClunkTransfer *earlier,
                         const ClunkBuffer *earlier_buffer, ClunkError *error)
{
    size_t left_behind = 0;
    for (size_t i = 0; earlier && i < earlier->count; i++)
        left_behind += earlier->items[i].route != CLUNK_BY_SNAPSHOT;
    for (size_t i = 0; i < transfer->count; i = after_batch(transfer, i)) {
        const ClunkSpan *span = &transfer->items[i];
        const ClunkSpan *old =
            earlier && span->route != CLUNK_BY_SNAPSHOT ? find_span(earlier, span->host) : NULL;
        bool is_there = old && old->route == span->route && old->host.start == span->host.start &&
                        old->host.end == span->host.end;
        if (is_there ? !clunk_buffer_copy(device, earlier_buffer, old->offset, buffer, span->offset,
                                          clunk_range_size(span->host), error)
                     : !send_span(transfer, span, device, buffer, error))
            return false;
        left_behind -= is_there;
    }
    return left_behind == 0 || clunk_fail(error, "large objects overlap");
}

unsigned char *clunk_transfer_snapshot_of(const ClunkTransfer *transfer, ClunkRange range)
{
    const ClunkSpan *span = find_span(transfer, range);
    if (!span || span->route != CLUNK_BY_SNAPSHOT)
        return NULL;
    return transfer->snapshot + span->position + (range.start - span->host.start);
}

bool clunk_transfer_resend(const ClunkTransfer *transfer, ClunkRange range, ClunkDevice *device,
                           const ClunkBuffer *buffer, ClunkError *error)
{
    return clunk_buffer_write(device, buffer, offset_in(find_span(transfer, range), range.start),
                              clunk_range_size(range), clunk_transfer_snapshot_of(transfer, range),
                              error);
}

bool clunk_transfer_update(ClunkTransfer *transfer, ClunkRange range, ClunkDevice *device,
                           const ClunkBuffer *buffer, ClunkError *error)
{
    unsigned char *copy = clunk_transfer_snapshot_of(transfer, range);
    ClunkRange part = clunk_bytes_compare(copy, range);
    ClunkRange changed = {range.start + part.start, range.start + part.end};
    clunk_bytes_copy(copy + part.start, changed);
    return part.start == part.end ||
           clunk_transfer_resend(transfer, changed, device, buffer, error);
}

// The part of the buffer that was read last.
typedef struct {
    ClunkDevice *device;
    const ClunkBuffer *buffer;
    unsigned char *bytes;
    size_t capacity;
    ClunkRange offsets;
} Window;

static bool move_window(Window *window, size_t start, size_t limit, ClunkError *error)
{
    size_t size = clunk_smaller(limit - start, WINDOW_SIZE);
    if (size > window->capacity) {
        free(window->bytes);
        window->bytes = malloc(size);
        window->capacity = size;
    }
    if (!window->bytes)
        return clunk_fail(error, "out of memory");
    window->offsets = (ClunkRange){start, start + size};
    return clunk_buffer_read(window->device, window->buffer, start, size, window->bytes, error);
}

// What the buffer has up to `limit` will be wanted too.
static bool merge_changes(ClunkTransfer *transfer, const ClunkSpan *span, ClunkRange part,
                          size_t limit, Window *window, ClunkError *error)
{
    size_t offset = offset_in(span, part.start), end = offset_in(span, part.end);
    while (offset < end) {
        if (!clunk_range_has(window->offsets, offset) && !move_window(window, offset, limit, error))
            return false;
        size_t size = clunk_smaller(window->offsets.end, end) - offset;
        size_t within = offset - span->offset;
        uintptr_t host = span->host.start + within;
        clunk_bytes_merge((ClunkRange){host, host + size},
                          transfer->snapshot + span->position + within,
                          window->bytes + (offset - window->offsets.start));
        offset += size;
    }
    return true;
}

static bool fetch_directly(const ClunkSpan *span, ClunkRange part, const Window *window,
                           ClunkError *error)
{
    clunk_blocks_begin_read();
    bool is_freed = !clunk_object_is_stable(&span->object);
    clunk_blocks_end_read();
    return is_freed ||
           clunk_buffer_read(window->device, window->buffer, offset_in(span, part.start),
                             clunk_range_size(part), clunk_pointer(part.start), error);
}

bool clunk_transfer_download(ClunkTransfer *transfer, ClunkRange wanted, ClunkRegionSet writes,
                             ClunkDevice *device, const ClunkBuffer *buffer, ClunkError *error)
{
    Window window = {.device = device, .buffer = buffer};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < transfer->count; i++) {
        const ClunkSpan *span = &transfer->items[i];
        ClunkRange part = clunk_range_overlap(span->host, wanted);
        if (part.start == part.end || span->route == CLUNK_ONE_WAY ||
            !(writes & clunk_region_bit(i)))
            continue;
        size_t limit = part.end < span->host.end ? offset_in(span, part.end) : span->batch_end;
        succeeded = span->route == CLUNK_DIRECTLY
                        ? fetch_directly(span, part, &window, error)
                        : merge_changes(transfer, span, part, limit, &window, error);
    }
    free(window.bytes);
    return succeeded;
}

bool clunk_transfer_fetch(ClunkTransfer *transfer, const ClunkRange *ranges, size_t count,
                          ClunkDevice *device, const ClunkBuffer *buffer, ClunkError *error)
{
    Window window = {.device = device, .buffer = buffer};
    bool succeeded = true;
    size_t limit = 0;
    for (size_t i = 0, next = 0; succeeded && i < count; i++) {
        for (; next < count; next++) {
            const ClunkSpan *span = find_span(transfer, ranges[next]);
            if (next > i && offset_in(span, ranges[next].start) > limit + NEAR_BYTES)
                break;
            limit = offset_in(span, ranges[next].end);
        }
        succeeded = merge_changes(transfer, find_span(transfer, ranges[i]), ranges[i], limit,
                                  &window, error);
    }
    free(window.bytes);
    return succeeded;
}
