// Where a module's kernel comes from.
#pragma once

#include "exec/executor.h"

// The programs that a module's source has given so far. Forms with the same device and options
// share one, as all its loop kernels do.
typedef struct ClunkProgramList {
    struct ClunkProgram *items;
    size_t count, capacity;
} ClunkProgramList;

// Builds the embedded kernel, or NAME.cl from the folder CLUNK_KERNELS if that has one. The program
// lasts as long as the process.
bool clunk_build_module(ClunkBuild *build, const char *options, cl_program *program);

// Also lowers the build's limit on groups to the kernel's.
bool clunk_take_kernel(ClunkBuild *build, cl_program program, const char *name, cl_kernel *kernel);
