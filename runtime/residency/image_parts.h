// The inside of an image, for the files of this folder.
#pragma once

#include "residency/reach.h"
#include "residency/transfer.h"

struct ClunkImage {
    ClunkReach reach;
    ClunkLayout layout;
    size_t placed_objects; // Later ones were added after the image was closed.
    bool is_followed;      // It has all that its objects' words lead to.
    ClunkTransfer transfer;

    // Of a resident image:
    ClunkRanges exchanged;
    struct {
        ClunkRange *items;
        size_t count, capacity;
    } watched; // The objects in those, where the host may put new pointers.
    size_t checked_objects;
    unsigned char *saved; // The exchanged bytes at the last save, end to end.
};

// Bracket the use of an image's reach.
void clunk_image_begin_search(void);
void clunk_image_end_search(void);
