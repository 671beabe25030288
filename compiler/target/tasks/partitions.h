// Which of a large file's kernels have each function; see partitions.c.
#pragma once

#include "ir/ir.h"

// They count from 1. The kernel of partition 0 has everything.
enum { MAX_PARTITIONS = 62 };

// For each function by index, a bit for each partition that reaches it.
const uint64_t *find_partitions(const Program *program);
