/* Cilk Plus's reducers for bitwise or. */
#ifndef CLUNK_CILK_REDUCER_OPOR_H
#define CLUNK_CILK_REDUCER_OPOR_H
#pragma GCC system_header

#include <cilk/reducer.h>

#define CILK_C_REDUCER_OPOR_TYPE(name) cilk_c_reducer_opor_##name
#define CILK_C_REDUCER_OPOR(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_opor_##name, variable, start)

#define CLUNK_DEFINE_OPOR(name, Type, least, most) \
    CLUNK_DEFINE_REDUCER(cilk_c_reducer_opor_##name, Type, *view = 0, *left |= *right)
CLUNK_INTEGER_TYPES(CLUNK_DEFINE_OPOR)

#endif
