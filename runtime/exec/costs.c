#include "exec/costs.h"

#include "device/traffic.h"
#include "exec/run.h"
#include "support/numbers.h"
#include "support/recorder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The sample is large enough for every thread that copies to take part.
enum { JOB_SAMPLES = 16, TRANSFER_SAMPLES = 4, SAMPLE_BYTES = 64 << 20 };

static void keep_shortest(double *best_ms, double start_ms)
{
    double spent_ms = clunk_now_ms() - start_ms;
    *best_ms = spent_ms < *best_ms ? spent_ms : *best_ms;
}

// Reading a byte waits for the write to arrive.
static bool time_transfers(ClunkDevice *device, const ClunkBuffer *buffer, char *bytes,
                           ClunkDeviceCosts *costs, ClunkError *error)
{
    double in_ms = HUGE_VAL, out_ms = HUGE_VAL;
    memset(bytes, 1, buffer->size);
    for (int sample = 0; sample < TRANSFER_SAMPLES; sample++) {
        double start_ms = clunk_now_ms();
        if (!clunk_buffer_write(device, buffer, 0, buffer->size, bytes, error) ||
            !clunk_buffer_read(device, buffer, 0, 1, bytes, error))
            return false;
        keep_shortest(&in_ms, start_ms);
        start_ms = clunk_now_ms();
        if (!clunk_buffer_read(device, buffer, 0, buffer->size, bytes, error))
            return false;
        keep_shortest(&out_ms, start_ms);
    }
    costs->bytes_per_ms_in = (double)buffer->size / in_ms;
    costs->bytes_per_ms_out = (double)buffer->size / out_ms;
    return true;
}

static bool measure_transfers(ClunkDevice *device, ClunkDeviceCosts *costs, ClunkError *error)
{
    size_t size = clunk_smaller(SAMPLE_BYTES, device->max_allocation / 4);
    char *bytes = malloc(size);
    if (!bytes)
        return clunk_fail(error, "out of memory");
    ClunkBuffer buffer = {0};
    clunk_set_rehearsing(true);
    bool is_measured = clunk_buffer_reserve(device, &buffer, size, 0, error) &&
                       time_transfers(device, &buffer, bytes, costs, error);
    clunk_set_rehearsing(false);
    clunk_buffer_release(&buffer);
    free(bytes);
    return is_measured;
}

bool clunk_measure_costs(ClunkDevice *device, ClunkModule *module, const ClunkKernels *kernels,
                         ClunkBuffers *buffers, ClunkDeviceCosts *costs, ClunkError *error)
{
    costs->job_ms = costs->bytes_per_ms_in = costs->bytes_per_ms_out = HUGE_VAL;
    for (int sample = 0; sample < JOB_SAMPLES; sample++) {
        double start_ms = clunk_now_ms();
        if (!clunk_rehearse(device, module, kernels, buffers, error))
            return false;
        keep_shortest(&costs->job_ms, start_ms);
    }
    return device->shares_memory || measure_transfers(device, costs, error);
}
