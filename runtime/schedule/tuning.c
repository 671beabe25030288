#include "schedule/tuning.h"

#include "kernel/protocol.h"
#include "support/settings.h"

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
                         .batch = 2,
                         .pool = 16 << 10,
                         .burst = 20000,
                         .quantum = 400000,
                         .budget = 100000000,
                         .idle = 1,
                         .share = 2,
                         .hungry = 100,
                         .fan_out = 64};
}

// As many workers as stay resident, since one that starts late cannot help to balance a round.
static ClunkTuning gpu_tuning(const ClunkDevice *device, const ClunkModule *module)
{
    enum { LOCAL_WINDOW_WORDS = 48, GROUP_SIZE = 128 };
    unsigned group =
        device->max_group_size < GROUP_SIZE ? (unsigned)device->max_group_size : GROUP_SIZE;
    bool has_small_frames =
        3 * module->clunk_frame_words + module->clunk_start_words <= LOCAL_WINDOW_WORDS;
    bool is_local = has_small_frames && 4ul * LOCAL_WINDOW_WORDS * group <= device->local_memory;
    return (ClunkTuning){.width = device->compute_units * (device->is_nvidia ? 1024 : 256),
                         .group = group,
                         .local = is_local,
                         .window = is_local ? LOCAL_WINDOW_WORDS : 256,
                         .spill = 256,
                         .registers = 64,
                         .fence = device->is_nvidia,
                         .batch = 8,
                         .pool = 256 << 10,
                         .burst = device->is_nvidia ? 20000 : 2000,
                         .quantum = device->is_nvidia ? 20000 : 2000,
                         .budget = device->is_nvidia ? 50000000 : 1000000,
                         .idle = 25,
                         .share = 2,
                         .hungry = 10,
                         .fan_out = 256};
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
    // The window holds at least one frame below its limit, and the spill area a whole window.
    tuning.window =
        at_least(tuning.window, 2 * module->clunk_frame_words + module->clunk_start_words + 1);
    tuning.spill = at_least(tuning.spill, 2 * tuning.window);
    fit_memory(&tuning, device);
    if (tuning.group > tuning.width)
        tuning.group = tuning.width;
    tuning.width -= tuning.width % tuning.group;
    return tuning;
}
