// An image that stays on the device from job to job.
//
// The host may go on using its stack, its small variables and a few small heap blocks. Those are
// exchanged: sent before each job if they have changed, and fetched after it. Of the rest the
// host's copy is out of date until the image is downloaded. The program must have one thread, and
// free nothing. The caller is between clunk_enter_runtime and clunk_leave_runtime.
#pragma once

#include "residency/image.h"
#include "support/range.h"

// For an image that has been uploaded. Returns false if it cannot be resident.
bool clunk_resident_adopt(ClunkImage *image);

// Whether the host has to download the image before it touches the range.
bool clunk_resident_needs_write_back(const ClunkImage *image, ClunkRange range);

// Name the next job's roots between these two. The second returns false if they need a larger
// image, which clunk_resident_extend then starts.
void clunk_resident_reopen(ClunkImage *image, const void *stack_floor);
bool clunk_resident_suffices(ClunkImage *image, bool follow_pointers);

// A new image with the same objects. Returns NULL when out of memory.
ClunkImage *clunk_resident_extend(const ClunkImage *image, const void *stack_floor);
// Whether clunk_resident_move can take over all that has to be downloaded.
bool clunk_resident_can_move(const ClunkImage *image);
// Uploads an extended image, but takes its large objects from where the earlier one has them.
bool clunk_resident_move(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                         const ClunkImage *earlier, const ClunkBuffer *earlier_buffer,
                         ClunkError *error);

bool clunk_resident_send(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                         ClunkError *error);
bool clunk_resident_fetch(ClunkImage *image, ClunkDevice *device, const ClunkBuffer *buffer,
                          ClunkError *error);
// Whether the writes may have changed anything that is exchanged.
bool clunk_resident_exchanges(const ClunkImage *image, ClunkRegionSet writes);

// A copy of the exchanged bytes as they were last sent or fetched, or else of what has changed in
// them since the last copy. The caller frees it.
typedef struct ClunkExchange ClunkExchange;
ClunkExchange *clunk_resident_save(ClunkImage *image, bool is_whole, size_t *size);
// Copies are restored in order from a whole one, with no fetch between. The image may have been
// extended since.
bool clunk_resident_restore(ClunkImage *image, const ClunkExchange *exchange, ClunkDevice *device,
                            const ClunkBuffer *buffer, ClunkError *error);
