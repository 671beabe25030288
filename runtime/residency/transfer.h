// Moves the regions of a closed image to the device, and the job's changes back.
#pragma once

#include "residency/image.h"
#include "residency/objects.h"

typedef struct ClunkSpan ClunkSpan;

// What the last upload sent. A zeroed transfer has sent nothing.
typedef struct {
    ClunkSpan *items;
    size_t count, capacity;
    unsigned char *snapshot;
    size_t snapshot_size;
} ClunkTransfer;

void clunk_transfer_release(ClunkTransfer *transfer);

// Plans the transfer and takes its snapshot. The objects are sorted, and each lies within a region.
bool clunk_transfer_prepare(ClunkTransfer *transfer, const ClunkLayout *layout,
                            const ClunkHostObjects *objects, ClunkError *error);
// The large objects of `earlier`, unless that is NULL, are copied from its buffer on the device.
bool clunk_transfer_send(const ClunkTransfer *transfer, ClunkDevice *device,
                         const ClunkBuffer *buffer, const ClunkTransfer *earlier,
                         const ClunkBuffer *earlier_buffer, ClunkError *error);
bool clunk_transfer_download(ClunkTransfer *transfer, ClunkRange wanted, ClunkRegionSet writes,
                             ClunkDevice *device, const ClunkBuffer *buffer, ClunkError *error);

// The range's bytes in the snapshot; NULL unless it has them all. The rest need that it does.
unsigned char *clunk_transfer_snapshot_of(const ClunkTransfer *transfer, ClunkRange range);
// Sends the range from the snapshot.
bool clunk_transfer_resend(const ClunkTransfer *transfer, ClunkRange range, ClunkDevice *device,
                           const ClunkBuffer *buffer, ClunkError *error);
// Brings the snapshot and the device up to date with the host.
bool clunk_transfer_update(ClunkTransfer *transfer, ClunkRange range, ClunkDevice *device,
                           const ClunkBuffer *buffer, ClunkError *error);
// Downloads sorted ranges, those that lie close together in one read.
bool clunk_transfer_fetch(ClunkTransfer *transfer, const ClunkRange *ranges, size_t count,
                          ClunkDevice *device, const ClunkBuffer *buffer, ClunkError *error);
