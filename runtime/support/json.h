// The little that the runtime needs to write JSON.
#pragma once

#include <stdio.h>

void clunk_json_string(FILE *out, const char *text);

// Creates the file and lets `print` fill it, with numbers as JSON spells them whatever the
// program's locale. A failure is only a warning.
void clunk_json_save(const char *path, void (*print)(FILE *out));
