#include "support/settings.h"

#include "support/context.h"
#include "support/error.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static ClunkSettings *const settings = &clunk_support.settings.values;

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

// Values are copied because the program may change its environment.
static const char *join(const char *first, const char *separator, const char *second)
{
    char *text;
    if (asprintf(&text, "%s%s%s", first, separator, second) < 0)
        clunk_die("out of memory");
    return text;
}

static const char *copy(const char *value)
{
    return value ? join(value, "", "") : NULL;
}

// The program may also change its directory before the file is written.
static const char *absolute(const char *path)
{
    char *directory = path && path[0] != '/' ? get_current_dir_name() : NULL;
    const char *result = directory ? join(directory, "/", path) : copy(path);
    free(directory);
    return result;
}

static bool parse_size(const char *text, size_t *size)
{
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *suffix;
    errno = 0;
    unsigned long long number = strtoull(text, &suffix, 10);
    if (errno != 0 || number == 0)
        return false;

    static const char units[] = "KMGT";
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : NULL;
    unsigned shift = 0;
    if (unit) {
        shift = 10 * (unsigned)(unit - units + 1);
        suffix += strcasecmp(suffix + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*suffix && strcasecmp(suffix, "B") != 0) || number > SIZE_MAX >> shift)
        return false;
    *size = (size_t)number << shift;
    return true;
}

static const char *find_cache(void)
{
    const char *chosen = variable("CLUNK_CACHE");
    if (chosen)
        return strcasecmp(chosen, "off") == 0 ? NULL : absolute(chosen);
    // The XDG Base Directory Specification says to ignore a relative path.
    const char *base = variable("XDG_CACHE_HOME");
    if (base && base[0] == '/')
        return join(base, "/", "openclunk");
    const char *home = variable("HOME");
    return home && home[0] == '/' ? join(home, "/", ".cache/openclunk") : NULL;
}

static ClunkProgress choose_progress(void)
{
    const char *value = variable("CLUNK_PROGRESS"), *terminal = variable("TERM");
    if (!value)
        return terminal && strcmp(terminal, "dumb") == 0 ? CLUNK_PROGRESS_OFF
                                                         : CLUNK_PROGRESS_DELAYED;
    if (strcasecmp(value, "off") == 0 || strcmp(value, "0") == 0)
        return CLUNK_PROGRESS_OFF;
    if (strcasecmp(value, "now") != 0)
        clunk_die("CLUNK_PROGRESS is '%s'; it must be 'off', 'now' or unset", value);
    return CLUNK_PROGRESS_AT_ONCE;
}

static void choose_device(void)
{
    settings->device = copy(variable("CLUNK_DEVICE"));
    settings->waits_for_builds = settings->device || variable("CLUNK_MOVE");
    settings->candidate = settings->device ? settings->device : copy(variable("CLUNK_CANDIDATE"));
    // A CPU device would only compete with the host's threads for their cores.
    if (!settings->candidate && !settings->waits_for_builds)
        settings->candidate = "gpu";
    settings->host_only = settings->candidate && strcasecmp(settings->candidate, "host") == 0;
}

static void read_settings(void)
{
    int saved_errno = errno;
    choose_device();

    const char *memory = variable("CLUNK_MEMORY");
    if (memory && strcasecmp(memory, "copy") != 0)
        clunk_die("CLUNK_MEMORY is '%s'; it must be 'copy' or unset", memory);
    settings->copy_memory = memory != NULL;

    const char *steals = variable("CLUNK_STEALS");
    if (steals && strcasecmp(steals, "forced") != 0)
        clunk_die("CLUNK_STEALS is '%s'; it must be 'forced' or unset", steals);
    settings->forces_steals = steals != NULL;

    const char *report = variable("CLUNK_REPORT");
    if (report && strcmp(report, "0") != 0 && strcmp(report, "1") != 0)
        clunk_die("CLUNK_REPORT is '%s'; it must be 1, 0 or unset", report);
    settings->reports = report && *report == '1';

    const char *limit = variable("CLUNK_MAX_MEMORY");
    if (limit && !parse_size(limit, &settings->max_memory))
        clunk_die("CLUNK_MAX_MEMORY is '%s'; it must be a size such as 256M or 2G", limit);

    const char *move = variable("CLUNK_MOVE");
    char *end = NULL;
    if (move && ((settings->move_after = strtol(move, &end, 10)) < 0 || *end))
        clunk_die("CLUNK_MOVE is '%s'; it must be a number of forks or iterations", move);
    settings->moves_at_once = move && settings->move_after == 0;

    settings->stats_path = absolute(variable("CLUNK_STATS"));
    settings->trace_path = absolute(variable("CLUNK_TRACE"));
    settings->cache_path = find_cache();
    settings->kernel_path = absolute(variable("CLUNK_KERNELS"));
    settings->tuning = copy(variable("CLUNK_TUNE"));
    settings->progress = choose_progress();
    errno = saved_errno;
}

const ClunkSettings *clunk_settings(void)
{
    ClunkSettingsCache *cache = &clunk_support.settings;
    // Pairs with the store below.
    if (!atomic_load_explicit(&cache->are_read, memory_order_acquire)) {
        pthread_once(&cache->once, read_settings);
        cache->are_read = true;
    }
    return settings;
}
