// Moves the regions of a closed image to the device, and the job's changes back.
#pragma once

#include "memory/image.h"
#include "memory/objects.h"

typedef struct ClunkSpan ClunkSpan;

// What the last upload sent. A zeroed transfer has sent nothing.
typedef struct {
    ClunkSpan *items;
    size_t count, capacity;
    unsigned char *snapshot;
    size_t snapshot_size;
} ClunkTransfer;

void clunk_transfer_release(ClunkTransfer *transfer);

// The objects are sorted, and each lies within a region.
bool clunk_transfer_upload(ClunkTransfer *transfer, const ClunkLayout *layout,
                           const ClunkObjects *objects, ClunkDevice *device,
                           const ClunkBuffer *buffer, ClunkError *error);
bool clunk_transfer_download(ClunkTransfer *transfer, ClunkRange wanted, ClunkDevice *device,
                             const ClunkBuffer *buffer, ClunkError *error);
