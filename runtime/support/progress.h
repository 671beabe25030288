// The line that a long job shows on a terminal. Only the thread that runs the job may call these.
#pragma once

void clunk_progress_begin(const char *device_name);

// `busy` is the share of the work-items that have a task.
void clunk_progress_update(unsigned rounds, double busy);

// Erases the line, so that the program's own output finds the terminal as it was.
void clunk_progress_end(void);
