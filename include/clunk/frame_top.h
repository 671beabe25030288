/* An address above all variables of the running C function, and below those of its callers. */
#ifndef CLUNK_FRAME_TOP_H
#define CLUNK_FRAME_TOP_H
#pragma GCC system_header

/* On Arm, gcc keeps the frame pointer below the variables. */
#if defined __x86_64__ || defined __clang__
#define CLUNK_FRAME_TOP() __builtin_frame_address(0)
#else
#define CLUNK_FRAME_TOP() __builtin_dwarf_cfa()
#endif

#endif
