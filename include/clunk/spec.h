/* The spec API: runs a recursion on an OpenCL device, one task per work-item and one level of the
 * tree per launch. `clunkcc --schedule=levels` writes calls of it, and so can you.
 *
 * The kernel takes, in this order:
 *
 *     each parameter
 *     uint max_tid            work-items from this number on have no task
 *     global T *argument      for each argument, indexed by the work-item
 *     global R *result        starts as zeros
 *     global int *spawn       starts as zeros
 *     global T *child         for each argument, indexed by spawn_count * work-item + child
 *
 * A task either sets its result, or sets its spawn flag and all its children's arguments. In the
 * second case its result is its own term of the reduction, if it has one.
 *
 * A context and its specs are for one thread at a time, except for clunk_spec_stop. */
#ifndef CLUNK_SPEC_H
#define CLUNK_SPEC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ClunkContext ClunkContext;
typedef struct ClunkSpec ClunkSpec;

typedef enum {
    CLUNK_OK,
    CLUNK_STOPPED, /* By clunk_spec_stop. */
    CLUNK_ERROR_NO_DEVICE,
    CLUNK_ERROR_BUILD,
    CLUNK_ERROR_SPEC, /* It is incomplete, or does not match its kernel. */
    CLUNK_ERROR_MEMORY,
    CLUNK_ERROR_DEVICE /* An OpenCL call has failed. */
} ClunkCode;

/* Opens the device that CLUNK_DEVICE names, or the best one. Close the context also on failure. */
ClunkCode clunk_context_open(ClunkContext **context);
/* Destroy its specs first. */
void clunk_context_close(ClunkContext *context);

/* Builds the concatenated sources in place of any earlier ones. `options` may be null. */
ClunkCode clunk_context_build(ClunkContext *context, const char *const *sources, unsigned count,
                              const char *options);

/* Describes the last failure of the context or one of its specs, with any build log. */
const char *clunk_context_message(const ClunkContext *context);

/* The calls that fill in a spec return nothing: its run reports what went wrong with them, or with
 * this one. They keep the pointers that they are given, and each run reads the values anew. */
ClunkSpec *clunk_spec_create(ClunkContext *context);
void clunk_spec_destroy(ClunkSpec *spec);

/* Makes a parent's result out of its children's, which are in the order of the spawns. `result`
 * holds the parent's own term at first. Called on the thread that runs the spec. */
typedef void ClunkReduce(void *result, const void *children, unsigned count, void *data);

/* `result_size` may be 0. Without `reduce`, a parent's result is its own term. */
void clunk_spec_set_kernel(ClunkSpec *spec, const char *name, unsigned spawn_count,
                           size_t result_size, ClunkReduce *reduce);
/* What `reduce` is given as `data`. */
void clunk_spec_set_data(ClunkSpec *spec, void *data);

/* Parameters are the same for all tasks. A buffer that the kernel reads is copied to the device
 * before the run, and one that it writes is copied back afterwards. A write buffer starts as
 * zeros. */
void clunk_spec_add_value(ClunkSpec *spec, const void *value, size_t size);
void clunk_spec_add_read_buffer(ClunkSpec *spec, const void *data, size_t size);
void clunk_spec_add_write_buffer(ClunkSpec *spec, void *data, size_t size);
void clunk_spec_add_read_write_buffer(ClunkSpec *spec, void *data, size_t size);

/* Arguments differ from task to task. */
void clunk_spec_add_argument(ClunkSpec *spec, const void *root_value, size_t size);

/* Runs the root and all its descendants. `result` may be null, and is set only on CLUNK_OK. */
ClunkCode clunk_spec_run(ClunkSpec *spec, void *result);

/* Ends the current run, or else the next, once the launch under way has finished. Buffers are
 * still copied back. Any thread may call this, and so may `reduce` and signal handlers. */
void clunk_spec_stop(ClunkSpec *spec);

#ifdef __cplusplus
}
#endif

#endif
