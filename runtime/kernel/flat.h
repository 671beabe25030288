// What the host and the kernel of a flat loop agree on.
#ifndef CLUNK_FLAT_H
#define CLUNK_FLAT_H

#ifndef __OPENCL_VERSION__
#include "kernel/protocol.h"
#endif

enum { CLUNK_MAX_DEPTH = 3, CLUNK_MAX_VALUES = 240 };

// What a launch does.
enum {
    CLUNK_PLAN,   // Runs the loop's header, and cuts its iterations into tiles.
    CLUNK_RUN,    // Runs some tiles.
    CLUNK_DELIVER // After the last, merges their views into the reducers.
};

typedef struct {
    ClunkWord phase;
    ClunkWord first, end;      // Tiles.
    ClunkWord earlier_claims;  // The status's count before this launch.
    ClunkLong most_iterations; // The launch does nothing if the loop turns out to have more.
} ClunkSlice;

// How one level of a nest is shared out.
typedef struct {
    ClunkLong chunk; // Iterations for each tile. The last takes all that are left.
    ClunkWord tiles;
    ClunkWord lane_bits; // So many bits of a work-item's number tell those in a tile apart.
} ClunkLevel;

// Only the kernel looks at this.
typedef struct {
    ClunkLevel levels[CLUNK_MAX_DEPTH];
    ClunkLong iterations;
    ClunkWord tile_count, lanes;
    ClunkWord most_groups; // For which there is room at once.
    ClunkWord is_doubtful; // A pointer has failed the check that VOUCHED_AT relies on.
    ClunkLong values[CLUNK_MAX_VALUES];
} ClunkPlan;

typedef struct {
    ClunkLong iterations; // Of the whole nest; an estimate.
    ClunkLong stop_address;
    ClunkWord stop;
    ClunkWord is_declined; // Nothing has happened, and the scheduler is to run the loop.
    ClunkWord is_doubtful, reduces;
    ClunkWord tile_count, tiles_done;
    ClunkWord claims;
} ClunkFlatStatus;

#endif
