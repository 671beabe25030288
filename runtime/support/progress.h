// The line that a long job shows on a terminal. Only the thread that runs the job may call these.
#pragma once

#include <stdbool.h>

typedef struct {
    const char *device_name;
    double start_ms, next_ms;
    bool is_shown;
} ClunkProgressLine;

void clunk_progress_begin(ClunkProgressLine *line, const char *device_name);

// `busy` is the share of the work-items that have a task.
void clunk_progress_update(ClunkProgressLine *line, unsigned rounds, double busy);

// Erases the line, so that the program's own output finds the terminal as it was.
void clunk_progress_end(ClunkProgressLine *line);
