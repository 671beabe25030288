// Stands in front of longjmp and its relatives. A call that the program's drivers make has a guard
// and is in no task, but a signal handler's may come at any moment, as when an alarm ends a search.
#pragma once

// Finds the C library's, which a signal handler could not do safely.
void clunk_find_jumps(void);
