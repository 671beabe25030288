// A device has its own form of va_list, and cannot read one that the host has started.
#pragma once

#include "ir/ir.h"

// Spreads borrows_va_list to callers, as far as a variadic one. Those that spawn get an obstacle,
// since a job could start there. Needs the functions' callees.
void check_for_host_lists(Program *program);
