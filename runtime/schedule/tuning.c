#include "schedule/tuning.h"

#include "kernel/protocol.h"
#include "support/settings.h"

#include <clunk/workers.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static unsigned at_least(unsigned value, unsigned least)
{
    return value > least ? value : least;
}

// A few long-running workers, and rounds long enough to pay for waking their threads.
static ClunkTuning cpu_tuning(const ClunkDevice *device)
{
    return (ClunkTuning){.width = device->compute_units,
                         .group = 1,
                         .window = 2048,
                         .spill = 16384,
                         .fence = true,
                         .batch = 1,
                         .pool = 16 << 10,
                         .burst = 40000,
                         .short_burst = 10000,
                         .age = 10000,
                         .demand = 1,
                         .hunger = 50,
                         .patience = 600000,
                         .idle = 1,
                         .quantum = 1000000,
                         .budget = 400000000,
                         .stock = 1};
}

// Workers wait within a round, so there should be as many as stay resident. Their windows share
// what a multiprocessor of a recent GPU has of local memory; if it has less, the rest sit out.
static void shape_for_nvidia(ClunkTuning *tuning, const ClunkDevice *device,
                             const ClunkModule *module)
{
    enum { LOCAL_BYTES = 216 << 10, MAX_RESIDENT = 1024, MIN_RESIDENT = 256, WINDOW_FRAMES = 14 };
    unsigned wanted = WINDOW_FRAMES * module->clunk_frame_words + module->clunk_start_words;
    unsigned resident = MAX_RESIDENT;
    while (resident > MIN_RESIDENT && 4 * wanted * resident > LOCAL_BYTES)
        resident -= 128;
    tuning->window = LOCAL_BYTES / 4 / resident;
    tuning->group = 128;
    while (tuning->group > 32 && 4ul * (tuning->window + 1) * tuning->group > device->local_memory)
        tuning->group /= 2;
    tuning->local = tuning->window >= 4 * module->clunk_frame_words + module->clunk_start_words;
    tuning->width = device->compute_units * resident;
    tuning->registers = resident > 256 ? 65536 / resident / 8 * 8 : 0;
    tuning->fence = true;
    tuning->batch = 1;
    tuning->burst = 80000;
    tuning->short_burst = 12000;
    tuning->age = 100000;
    tuning->quantum = 200000;
    tuning->patience = tuning->budget = 50000000;
}

static ClunkTuning gpu_tuning(const ClunkDevice *device, const ClunkModule *module)
{
    ClunkTuning tuning = {.width = device->compute_units * 256,
                          .group =
                              device->max_group_size < 64 ? (unsigned)device->max_group_size : 64,
                          .window = 256,
                          .spill = 512,
                          .batch = 8,
                          .pool = 256 << 10,
                          .burst = 4000,
                          .short_burst = 1000,
                          .age = 4000,
                          .demand = 3,
                          .hunger = 90,
                          .idle = 25,
                          .quantum = 16000,
                          .budget = 1000000,
                          .stock = 1};
    if (device->is_nvidia)
        shape_for_nvidia(&tuning, device, module);
    return tuning;
}

static void apply_setting(ClunkTuning *tuning, const char *text, size_t length)
{
    const struct {
        const char *name;
        unsigned *value, least;
    } tunables[] = {
#define X(name, least) {#name "=", &tuning->name, least},
        CLUNK_TUNABLES(X)
#undef X
    };
    for (size_t i = 0; i < sizeof tunables / sizeof *tunables; i++) {
        size_t name_length = strlen(tunables[i].name);
        if (strncmp(text, tunables[i].name, name_length) != 0)
            continue;
        char *end = NULL;
        unsigned long value = strtoul(text + name_length, &end, 10);
        if (length > name_length && end == text + length && value >= tunables[i].least &&
            value <= INT_MAX) {
            *tunables[i].value = (unsigned)value;
            return;
        }
    }
    clunk_die("CLUNK_TUNE: '%.*s' is not a valid NAME=NUMBER", (int)length, text);
}

// The workers' stacks may take a third of the memory that is allowed.
static void fit_memory(ClunkTuning *tuning, const ClunkDevice *device)
{
    uint64_t allowed =
        clunk_settings()->max_memory ? clunk_settings()->max_memory : device->max_allocation;
    uint64_t affordable = allowed / 3 / (4ul * tuning->spill + CLUNK_STATE_BYTES + 1024);
    if (tuning->width > affordable)
        tuning->width = at_least((unsigned)affordable, 1);
}

ClunkTuning clunk_choose_tuning(const ClunkDevice *device, const ClunkModule *module)
{
    ClunkTuning tuning = device->is_cpu ? cpu_tuning(device) : gpu_tuning(device, module);
    for (const char *text = clunk_settings()->tuning; text && *text;) {
        size_t length = strcspn(text, ",");
        apply_setting(&tuning, text, length);
        text += length + (text[length] == ',');
    }
    tuning.fence &= device->is_cpu || device->is_nvidia;
    tuning.patience = tuning.fence ? tuning.patience : 0;
    // The window holds at least one frame below its limit, and the spill area a whole window.
    tuning.window =
        at_least(tuning.window, 2 * module->clunk_frame_words + module->clunk_start_words + 1);
    tuning.spill = at_least(tuning.spill, 2 * tuning.window);
    fit_memory(&tuning, device);
    if (module->clunk_needs & CLUNK_NEEDS_WORKER_NUMBERS && tuning.width > CLUNK_WORKER_COUNT)
        tuning.width = CLUNK_WORKER_COUNT;
    if (tuning.group > tuning.width)
        tuning.group = tuning.width;
    tuning.width -= tuning.width % tuning.group;
    return tuning;
}
