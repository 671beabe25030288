// Objects from earlier releases hold these layouts, in their tables and in their kernels. A new
// field has to go into padding, or into a new type.
// RUN: %cc -fsyntax-only -I %root/runtime -I %root/include %s
#include "kernel/protocol.h"

#include <clunk/runtime.h>
#include <stddef.h>

#define KEEPS_SIZE(type, size) _Static_assert(sizeof(type) == (size), #type " has another size")
#define KEEPS_PLACE(type, field, offset) \
    _Static_assert(offsetof(type, field) == (offset), #field " has moved")

KEEPS_SIZE(ClunkObject, 24);
KEEPS_PLACE(ClunkObject, clunk_is_function, 16);
KEEPS_SIZE(ClunkModule, 80);
KEEPS_PLACE(ClunkModule, clunk_kernel, 16);
KEEPS_PLACE(ClunkModule, clunk_objects, 40);
KEEPS_PLACE(ClunkModule, clunk_state, 72);
KEEPS_SIZE(ClunkStaticLocal, 24);
KEEPS_PLACE(ClunkStaticLocal, clunk_address, 16);
KEEPS_SIZE(ClunkEntry, 88);
KEEPS_PLACE(ClunkEntry, clunk_needs, 20);
KEEPS_PLACE(ClunkEntry, clunk_objects, 56);
KEEPS_PLACE(ClunkEntry, clunk_run_on_host, 72);
KEEPS_PLACE(ClunkEntry, clunk_levels, 80);
KEEPS_SIZE(ClunkLevelTask, 32);
KEEPS_PLACE(ClunkLevelTask, clunk_records, 16);
KEEPS_SIZE(ClunkRegion, 24);
KEEPS_PLACE(ClunkRegion, size, 16);
KEEPS_SIZE(ClunkRound, 128);
KEEPS_PLACE(ClunkRound, first_claimed, 20);
KEEPS_SIZE(ClunkStatus, 512);
KEEPS_PLACE(ClunkStatus, stop_address, 392);
KEEPS_PLACE(ClunkStatus, live_blocks, 412);
KEEPS_SIZE(ClunkControl, 64000);
KEEPS_PLACE(ClunkControl, depot, 512);
KEEPS_SIZE(ClunkLaunch, 120);
KEEPS_PLACE(ClunkLaunch, task_count, 40);
KEEPS_PLACE(ClunkLaunch, queue_epoch, 72);
KEEPS_PLACE(ClunkLaunch, policy.stock, 112);
KEEPS_SIZE(ClunkRequest, 40);
KEEPS_PLACE(ClunkRequest, arguments, 8);
KEEPS_SIZE(ClunkHeapHeader, 16);
KEEPS_PLACE(ClunkHeapHeader, skipped, 12);
