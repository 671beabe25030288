#pragma once

// Finds the C library's own functions, which a signal handler could not do safely.
void clunk_find_interposed(void);
