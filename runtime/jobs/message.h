// Formats what a task has passed to printf. See Note [Messages].
#pragma once

#include <stdio.h>

void clunk_print_message(FILE *stream, const char *message);
