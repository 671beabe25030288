// The device code under runtime/kernel and runtime/library, which the build copies into clunkcc.
#pragma once

// The NUL-terminated text of a file such as "kernel/tasks/rounds.cl", or NULL if there is none.
const char *embedded_file(const char *name);
