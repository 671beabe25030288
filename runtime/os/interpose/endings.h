// Stands in front of _exit, abort and the other calls that end a process without its exit handlers.
#pragma once

// Names the function that is called before any of those, or an exec.
void clunk_call_before_endings(void (*function)(void));
void clunk_announce_ending(void);
