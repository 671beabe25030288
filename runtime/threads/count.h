// How many of the host's threads run tasks, and which of them this is.
#pragma once

#include <clunk/holds.h>
#include <stdbool.h>

// The calling thread counts as one of them. The first call fixes the answer.
unsigned clunk_thread_count(void);

// Whether the user has chosen that number. If it is 1, all work then runs in the serial order.
bool clunk_thread_count_is_chosen(void);

// 0 on the program's own threads.
extern CLUNK_THREAD_LOCAL unsigned clunk_thread_number;
