// The part of the host's memory that one job can reach, laid out in a device buffer.
//
// Name the roots, close the image, upload it, run the job, download it. The host's memory is not
// changed before the download, so until then a job can be abandoned or started again.
#pragma once

#include "device/device.h"
#include "kernel/protocol.h"
#include "residency/writes.h"

typedef struct {
    const ClunkRegion *regions; // Ascending by host address and by offset, and never touching.
    size_t region_count;
    size_t end; // The first offset after the image.
} ClunkLayout;

// Says where a variable with static storage lies, so that a pointer into it brings in no more.
void clunk_register_object(const void *start, size_t size);

typedef struct ClunkImage ClunkImage;

// The calling thread's stack below `stack_floor` belongs to the runtime and is never copied.
// Returns NULL when out of memory.
ClunkImage *clunk_image_create(const void *stack_floor);
void clunk_image_destroy(ClunkImage *image);

// Adds exactly these bytes.
void clunk_image_add_range(ClunkImage *image, const void *start, size_t size);
// Adds the whole object that the program is known to point into, or just past: a heap block, a
// static variable, a stack or, failing those, the readable mapping. Returns false if there is none.
bool clunk_image_add_pointer(ClunkImage *image, uint64_t address);

// With `follow_pointers`, first adds all that the words in the image lead to. Then places the
// regions from `first_offset` on, each as aligned as on the host, up to 256 bytes. The layout is
// valid until the image is closed again, which may be done after adding more.
bool clunk_image_close(ClunkImage *image, bool follow_pointers, size_t first_offset,
                       ClunkLayout *layout, ClunkError *error);

const ClunkLayout *clunk_image_layout(const ClunkImage *image);

// The offset of a host address in a closed image; 0 if it has none.
size_t clunk_image_offset(const ClunkImage *image, const void *address);

bool clunk_image_upload(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                        ClunkError *error);
// Brings back the job's changes within [start, start + size). Bytes that the job left alone keep
// whatever the host has put there since the upload.
bool clunk_image_download(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                          uint64_t start, uint64_t size, ClunkError *error);
// Likewise for the whole image, but skips the large objects that cannot have been written.
bool clunk_image_download_writes(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                                 const ClunkWrites *writes, ClunkError *error);
