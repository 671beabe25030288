// Groups the objects that a job can reach into regions, and gives those their places in the buffer.
#include "residency/image.h"

#include "heap/blocks.h"
#include "os/threads.h"
#include "residency/image_parts.h"
#include "support/array.h"

#include <stdlib.h>

// Also the least space after a region, so that a pointer a little past one is in no other.
enum { ALIGNMENT = 256 };

ClunkImage *clunk_image_create(const void *stack_floor)
{
    clunk_enter_runtime();
    ClunkImage *image = calloc(1, sizeof *image);
    if (image && !clunk_reach_start(&image->reach, stack_floor)) {
        free(image);
        image = NULL;
    }
    clunk_leave_runtime();
    return image;
}

void clunk_image_destroy(ClunkImage *image)
{
    if (!image)
        return;
    clunk_reach_release(&image->reach);
    clunk_transfer_release(&image->transfer);
    free(image->regions.items);
    free(image->exchanged.items);
    free(image->watched.items);
    free(image->saved);
    free(image);
}

void clunk_image_begin_search(void)
{
    clunk_enter_runtime();
    clunk_blocks_begin_hold();
}

void clunk_image_end_search(void)
{
    clunk_blocks_end_hold();
    clunk_leave_runtime();
}

void clunk_image_add_range(ClunkImage *image, const void *start, size_t size)
{
    clunk_image_begin_search();
    clunk_reach_add_range(&image->reach, clunk_range(start, size));
    clunk_image_end_search();
}

bool clunk_image_add_pointer(ClunkImage *image, uint64_t address)
{
    clunk_image_begin_search();
    bool found = clunk_reach_add_pointer(&image->reach, address);
    clunk_image_end_search();
    return found;
}

// A gap of less than a page can be read, since each of its bytes shares a page with an object.
static bool group_objects(ClunkImage *image)
{
    ClunkObjects *objects = &image->reach.objects;
    if (objects->count > 1)
        qsort(objects->items, objects->count, sizeof *objects->items, clunk_range_compare);
    ClunkRegion *last = NULL;
    for (size_t i = 0; i < objects->count; i++) {
        ClunkRange range = objects->items[i].range;
        if (!last || range.start >= last->host + last->size + CLUNK_PAGE) {
            if (!CLUNK_MAKE_ROOM(&image->regions))
                return false;
            last = &image->regions.items[image->regions.count++];
            *last = (ClunkRegion){.host = range.start};
        }
        if (range.end - last->host > last->size)
            last->size = range.end - last->host;
    }
    return true;
}

// Returns the first offset after the regions.
static size_t place_regions(ClunkImage *image, size_t first_offset)
{
    size_t offset = first_offset;
    for (size_t i = 0; i < image->regions.count; i++) {
        ClunkRegion *region = &image->regions.items[i];
        region->offset = offset + (region->host - offset) % ALIGNMENT;
        if (region->offset == 0) // That stands for no place at all.
            region->offset = ALIGNMENT;
        offset = region->offset + region->size + ALIGNMENT;
    }
    return offset;
}

bool clunk_image_close(ClunkImage *image, bool follow_pointers, size_t first_offset,
                       ClunkLayout *layout, ClunkError *error)
{
    image->layout = (ClunkLayout){0};
    image->regions.count = image->placed_objects = 0;
    clunk_image_begin_search();
    if (follow_pointers)
        clunk_reach_close(&image->reach);
    image->is_followed = follow_pointers;
    bool is_grouped = !image->reach.failure && group_objects(image);
    clunk_image_end_search();
    if (!is_grouped)
        return clunk_fail(error, "cannot collect the job's data: %s",
                          image->reach.failure ? image->reach.failure : "out of memory");

    size_t end = place_regions(image, first_offset);
    image->placed_objects = image->reach.objects.count;
    *layout = image->layout = (ClunkLayout){image->regions.items, image->regions.count, end};
    return true;
}

const ClunkLayout *clunk_image_layout(const ClunkImage *image)
{
    return &image->layout;
}

size_t clunk_image_offset(const ClunkImage *image, const void *address)
{
    uintptr_t host = (uintptr_t)address;
    size_t low = 0, high = image->layout.region_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const ClunkRegion *region = &image->layout.regions[middle];
        if (host < region->host)
            high = middle;
        else if (host - region->host > region->size)
            low = middle + 1;
        else
            return region->offset + (host - region->host);
    }
    return 0;
}

bool clunk_image_upload(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                        ClunkError *error)
{
    ClunkObjects placed = {.items = image->reach.objects.items, .count = image->placed_objects};
    clunk_enter_runtime();
    bool uploaded = clunk_transfer_prepare(&image->transfer, &image->layout, &placed, error) &&
                    clunk_transfer_send(&image->transfer, device, buffer, NULL, NULL, error);
    if (!uploaded)
        clunk_transfer_release(&image->transfer);
    clunk_leave_runtime();
    return uploaded;
}

bool clunk_image_download(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                          uint64_t start, uint64_t size, ClunkError *error)
{
    static const ClunkWrites anywhere = {.are_anywhere = true};
    ClunkRange wanted = {start, size > UINT64_MAX - start ? UINT64_MAX : start + size};
    clunk_enter_runtime();
    bool downloaded =
        clunk_transfer_download(&image->transfer, wanted, &anywhere, device, buffer, error);
    clunk_leave_runtime();
    return downloaded;
}

bool clunk_image_download_writes(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                                 const ClunkWrites *writes, ClunkError *error)
{
    clunk_enter_runtime();
    bool downloaded = clunk_transfer_download(&image->transfer, (ClunkRange){0, UINTPTR_MAX},
                                              writes, device, buffer, error);
    clunk_leave_runtime();
    return downloaded;
}
