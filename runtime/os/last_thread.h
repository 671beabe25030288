// A process whose main thread has called pthread_exit ends with its last thread. The driver's never
// end, so a thread of ours then waits for the program's, and exits in their place.
#pragma once

// Called on the main thread.
void clunk_watch_main_thread(void);

// Called from within the runtime, before the driver may start threads.
void clunk_note_driver_threads(void);
