/* Cilk Plus's reducers for exclusive or. */
#ifndef CLUNK_CILK_REDUCER_OPXOR_H
#define CLUNK_CILK_REDUCER_OPXOR_H
#pragma GCC system_header

#include <cilk/reducer.h>

#define CILK_C_REDUCER_OPXOR_TYPE(name) cilk_c_reducer_opxor_##name
#define CILK_C_REDUCER_OPXOR(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_opxor_##name, variable, start)

#define CLUNK_DEFINE_OPXOR(name, Type, least, most) \
    CLUNK_DEFINE_REDUCER(cilk_c_reducer_opxor_##name, Type, *view = 0, *left ^= *right)
CLUNK_INTEGER_TYPES(CLUNK_DEFINE_OPXOR)

#endif
