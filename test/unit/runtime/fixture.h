// Scratch folders and child processes, for the parts of the runtime that start once per process.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// A cmocka set-up and tear-down: the test runs in an empty folder, with no CLUNK_* variable set.
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define SCRATCH_TEST(test) \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

// Returns the exit status of a process that runs `body`, with its stderr in the file "stderr". A
// failed assertion aborts it.
int run_in_child(void (*body)(void));

// Valid until the next call.
const char *read_file(const char *path);

void assert_contains(const char *text, const char *part);
