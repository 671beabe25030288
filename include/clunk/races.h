/* What the instrumented elision tells the race detector, besides the program's structure. The host
 * compiler reports the loads and stores themselves. */
#ifndef CLUNK_RACES_H
#define CLUNK_RACES_H
#pragma GCC system_header

#include <clunk/tool.h>

/* The innermost frame may share the object with its children. The name may be null. */
void clunk_races_add_variable(void *, __SIZE_TYPE__, const char *, const ClunkToolSite *);
/* The running strand would get its own view of the reducer. */
void clunk_races_look_up(void *, __SIZE_TYPE__);
void clunk_races_copy_unchecked(void *, const void *, __SIZE_TYPE__);

/* gcc would expand these without reporting their accesses. */
void *clunk_races_move(void *, const void *, __SIZE_TYPE__) __asm__("memmove");
void *clunk_races_fill(void *, int, __SIZE_TYPE__) __asm__("memset");
#define __builtin_memcpy clunk_races_move
#define __builtin_memmove clunk_races_move
#define __builtin_memset clunk_races_fill

#define CLUNK_ADDRESS(object) ((void *)(ClunkWord)(&(object)))

/* Taking the address also keeps the variable in memory. */
#define CLUNK_VARIABLE(object, name, site) \
    (clunk_races_add_variable(CLUNK_ADDRESS(object), sizeof(object), name, site), (void *)0)

#define CLUNK_ALLOCA(size) \
    __extension__({ \
        ClunkWord clunk_size = (size); \
        void *clunk_block = __builtin_alloca(clunk_size); \
        clunk_races_add_variable(clunk_block, clunk_size, 0, \
                                 CLUNK_SITE(__FILE__, __func__, __LINE__)); \
        clunk_block; \
    })

#define CLUNK_LOOK_UP(reducer) clunk_races_look_up(CLUNK_ADDRESS(reducer), sizeof(reducer))

/* Hides a variable behind one of the same name. */
#define CLUNK_COPY_CONTROL(name, value) \
    _Pragma("GCC diagnostic push") \
        _Pragma("GCC diagnostic ignored \"-Wshadow\"") __typeof__(name) *const clunk_outer = \
                                                                                   &name, \
                                                                               name = value; \
    _Pragma("GCC diagnostic pop")

#define CLUNK_STORE_UNCHECKED(target, value) \
    __extension__({ \
        __typeof__(value) clunk_value = value; \
        clunk_races_copy_unchecked(CLUNK_ADDRESS(*target), CLUNK_ADDRESS(clunk_value), \
                                   sizeof clunk_value); \
    })

#endif
