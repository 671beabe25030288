// Asks what may happen after a point of a function, on any path from it.
#pragma once

#include "ir/ir.h"

// Just before the instruction with this index, or at the block's end.
typedef struct {
    const Block *block;
    size_t index;
} Point;

typedef enum { PATH_GOES_ON, PATH_ENDS, PATH_FINDS } PathStep;
typedef PathStep PathTest(Point point, const void *context);

// Puts each instruction of each path to the test, until that path ends.
bool some_path_finds(const Function *function, Point start, PathTest *test, const void *context);

static inline const Instruction *instruction_at(Point point)
{
    return point.block->instructions.items[point.index];
}
