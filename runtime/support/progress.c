#include "support/progress.h"

#include "support/recorder.h"
#include "support/settings.h"

#include <stdio.h>
#include <unistd.h>

enum { DELAY_MS = 2000, INTERVAL_MS = 250 };

void clunk_progress_begin(ClunkProgressLine *line, const char *device_name)
{
    line->device_name = device_name;
    line->start_ms = clunk_now_ms();
    line->next_ms = clunk_settings()->progress == CLUNK_PROGRESS_AT_ONCE ? 0 : DELAY_MS;
}

// The line follows whatever the program has left on the cursor's row, without wrapping, and the
// cursor goes back to where it was.
void clunk_progress_update(ClunkProgressLine *line, unsigned rounds, double busy)
{
    double elapsed_ms = clunk_now_ms() - line->start_ms;
    if (elapsed_ms < line->next_ms || clunk_settings()->progress == CLUNK_PROGRESS_OFF)
        return;
    line->next_ms = elapsed_ms + INTERVAL_MS;
    // False for a file or a pipe, and for a job in the background.
    if (tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    dprintf(STDERR_FILENO,
            "\0337\033[?7lclunk: %.0f s, %u rounds, %.0f%% busy on %s\033[K\033[?7h\0338",
            elapsed_ms / 1000, rounds, 100 * busy, line->device_name);
    line->is_shown = true;
}

void clunk_progress_end(ClunkProgressLine *line)
{
    if (line->is_shown)
        dprintf(STDERR_FILENO, "\033[K");
    line->is_shown = false;
}
