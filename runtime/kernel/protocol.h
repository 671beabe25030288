// What the scheduler's two halves agree on. Both the host's C and the kernel include this.
#ifndef CLUNK_PROTOCOL_H
#define CLUNK_PROTOCOL_H

#ifdef __OPENCL_VERSION__
typedef uint ClunkWord;
typedef ulong ClunkLong;
#else
#include <stdint.h>
typedef uint32_t ClunkWord;
typedef uint64_t ClunkLong;
#endif

// With copied memory, a pointer in a register is this plus an offset into the memory buffer. No
// host address has that form, so one that could not be translated is simply left as it is.
#define CLUNK_DEVICE_BASE 0x7ac1000000000000ul

enum {
    CLUNK_GUARD_BYTES = 1 << 16, // At the start of the buffer: where a faulty access is sent.
    CLUNK_UNIT_BYTES = 16,       // The pool is counted in these.
    CLUNK_SIZE_CLASSES = 31,     // Blocks have 32 << class bytes.
    CLUNK_DEPOT_SHARDS = 256,
    CLUNK_FIRST_ROOT = 2,    // The roots' frames start the pool, two units each.
    CLUNK_STATE_BYTES = 160, // What a worker keeps between launches, apart from its stack.
    CLUNK_MAX_FRAME_WORDS = 4095,
    CLUNK_MAX_POINTS = 1 << 15,
};

// Why a job ended early.
enum {
    CLUNK_RUNNING,
    CLUNK_STOP_POOL_FULL,
    CLUNK_STOP_QUEUE_FULL,
    CLUNK_STOP_BAD_ADDRESS,
    CLUNK_STOP_UNKNOWN_FUNCTION,
    CLUNK_STOP_UNREACHABLE,
};

// Set in a round's idle count: launches do nothing until the host has looked and cleared it.
#define CLUNK_HALTED 0x80000000u

// One launch. Each has a cache line to itself.
typedef struct {
    ClunkWord first, count; // The queue's entries when it began.
    ClunkWord taken;        // May overshoot `count`.
    ClunkWord added;        // For later rounds.
    ClunkWord idle;         // Workers that found nothing to take.
    ClunkWord parked;       // Workers that left work on their stacks.
    ClunkWord padding[26];
} ClunkRound;

typedef struct {
    ClunkRound rounds[3]; // The last, this one and the next, in rotation.
    ClunkWord pool_top;
    ClunkWord stop;
    ClunkLong stop_address;
    ClunkWord aborts;
    ClunkWord padding[27];
} ClunkStatus;

typedef struct {
    ClunkStatus status;
    ClunkWord depot[2][CLUNK_SIZE_CLASSES][CLUNK_DEPOT_SHARDS]; // See Note [Recycling].
} ClunkControl;

// Times are in ticks, which are roughly the device's cycles.
typedef struct {
    ClunkWord burst;        // Between two looks at the round's counters.
    ClunkWord quantum;      // The least that a round lasts.
    ClunkWord budget;       // The most.
    ClunkWord idle_limit;   // A round is over when this many workers are idle.
    ClunkWord share;        // Frames to give away then, for each idle worker.
    ClunkWord hungry_below; // With fewer tasks than this, children are queued as they are spawned.
    ClunkWord fan_out;      // The most that one worker queues so in a round.
    ClunkWord padding;
} ClunkPolicy;

typedef struct {
    ClunkLong memory_size;
    ClunkLong pool;      // As the kernel's pointers have it.
    ClunkLong pool_host; // The host's address range that stands for it.
    ClunkLong tasks;     // The roots' records, each after eight bytes that begin with its point.
    ClunkWord task_count, task_stride;
    ClunkWord pool_units;
    ClunkWord pool_alarm; // Allocating past this halts the rounds, so that the host can grow it.
    ClunkWord queue_mask, queue_alarm;
    ClunkWord region_count;
    ClunkWord round;
    ClunkPolicy policy;
} ClunkLaunch;

#endif
