// Writes the driver's files. Each function reports its own failure, and returns false or NULL.
#pragma once

#include "driver/commands.h"
#include "driver/object_file.h"

// Reports errno.
bool fail_on_file(const Driver *driver, const char *verb, const char *path);

bool write_bytes(const Driver *driver, const char *path, Bytes bytes);
bool write_text(const Driver *driver, const char *path, const char *text);

// An absolute path in the temporary folder, never the same twice. `name` is only for readers.
const char *temporary_path(const Driver *driver, const char *name, const char *suffix);

// Writes what --emit shows of a translated input.
bool emit_files(const Driver *driver, const Input *input);
