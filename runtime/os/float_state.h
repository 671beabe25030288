// A thread's floating-point modes and exception flags, which go with a task from thread to thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__

// <fenv.h> takes a hundred times as long, and needs libm.
typedef struct __attribute__((packed, aligned(2))) {
    uint32_t sse;
    uint16_t x87;
} ClunkFloatState;

enum { CLUNK_FLOAT_FLAGS = 0x3f, CLUNK_ALL_TRAPS_MASKED = 0x1f80, CLUNK_FIRST_X87_MODES = 0x37f };

static inline ClunkFloatState clunk_float_state(void)
{
    ClunkFloatState state = {.sse = __builtin_ia32_stmxcsr()};
    __asm__ volatile("fnstcw %0" : "=m"(state.x87));
    return state;
}

static inline bool clunk_same_float_modes(ClunkFloatState a, ClunkFloatState b)
{
    return a.x87 == b.x87 && !((a.sse ^ b.sse) & ~(uint32_t)CLUNK_FLOAT_FLAGS);
}

// Rounding to nearest, with subnormal numbers and without traps: all that a device can do.
static inline bool clunk_has_default_float_modes(void)
{
    return (__builtin_ia32_stmxcsr() & ~(uint32_t)CLUNK_FLOAT_FLAGS) == CLUNK_ALL_TRAPS_MASKED;
}

static inline unsigned clunk_x87_flags(void)
{
    uint16_t status;
    __asm__ volatile("fnstsw %0" : "=a"(status));
    return status & CLUNK_FLOAT_FLAGS;
}

// Both units have the same bits, and fetestexcept looks at both.
static inline unsigned clunk_float_flags(void)
{
    return (__builtin_ia32_stmxcsr() & CLUNK_FLOAT_FLAGS) | clunk_x87_flags();
}

static inline void clunk_set_float_state(ClunkFloatState modes, unsigned flags)
{
    ClunkFloatState current = clunk_float_state();
    uint32_t sse = (modes.sse & ~(uint32_t)CLUNK_FLOAT_FLAGS) | flags;
    if (clunk_x87_flags())
        __asm__ volatile("fnclex");
    if (current.x87 != modes.x87)
        __asm__ volatile("fldcw %0" : : "m"(modes.x87));
    if (current.sse != sse)
        __builtin_ia32_ldmxcsr(sse);
}

static inline void clunk_raise_float_flags(unsigned flags)
{
    uint32_t sse = __builtin_ia32_stmxcsr();
    if (flags & ~sse)
        __builtin_ia32_ldmxcsr(sse | flags);
}

static inline void clunk_reset_float_state(void)
{
    clunk_set_float_state((ClunkFloatState){CLUNK_ALL_TRAPS_MASKED, CLUNK_FIRST_X87_MODES}, 0);
}

#elif defined __aarch64__

// The modes have a register to themselves, FPCR, which is 0 by default. The flags are in FPSR.
typedef uint32_t ClunkFloatState;

enum { CLUNK_FLOAT_FLAGS = 0x9f };

static inline ClunkFloatState clunk_float_state(void)
{
    uint64_t modes;
    __asm__ volatile("mrs %0, fpcr" : "=r"(modes));
    return (ClunkFloatState)modes;
}

static inline bool clunk_same_float_modes(ClunkFloatState a, ClunkFloatState b)
{
    return a == b;
}

static inline bool clunk_has_default_float_modes(void)
{
    return clunk_float_state() == 0;
}

static inline unsigned clunk_float_flags(void)
{
    uint64_t status;
    __asm__ volatile("mrs %0, fpsr" : "=r"(status));
    return status & CLUNK_FLOAT_FLAGS;
}

static inline void clunk_set_float_state(ClunkFloatState modes, unsigned flags)
{
    if (clunk_float_state() != modes)
        __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)modes));
    if (clunk_float_flags() != flags)
        __asm__ volatile("msr fpsr, %0" : : "r"((uint64_t)flags));
}

static inline void clunk_raise_float_flags(unsigned flags)
{
    clunk_set_float_state(clunk_float_state(), clunk_float_flags() | flags);
}

static inline void clunk_reset_float_state(void)
{
    clunk_set_float_state(0, 0);
}

#else

#include <fenv.h>
#include <string.h>

typedef fenv_t ClunkFloatState;

static inline ClunkFloatState clunk_float_state(void)
{
    fenv_t state;
    fegetenv(&state);
    return state;
}

// Here the flags count too, which at worst makes a caller set the modes needlessly.
static inline bool clunk_same_float_modes(ClunkFloatState a, ClunkFloatState b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

// C has no name for flushing to zero, so that is tried out.
static inline bool clunk_has_default_float_modes(void)
{
    volatile float subnormal = 0x1p-140F;
    return fegetround() == FE_TONEAREST && fegetexcept() <= 0 && subnormal * 2 != 0;
}

// Not by fetestexcept, which jobs/library_state.c takes for a sign that the program reads them.
static inline unsigned clunk_float_flags(void)
{
    fexcept_t flags;
    fegetexceptflag(&flags, FE_ALL_EXCEPT);
    return (unsigned)flags;
}

static inline void clunk_raise_float_flags(unsigned flags)
{
    feraiseexcept((int)flags);
}

static inline void clunk_set_float_state(ClunkFloatState modes, unsigned flags)
{
    fesetenv(&modes);
    feclearexcept(FE_ALL_EXCEPT);
    clunk_raise_float_flags(flags);
}

static inline void clunk_reset_float_state(void)
{
    fesetenv(FE_DFL_ENV);
}

#endif
