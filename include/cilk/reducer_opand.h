/* Cilk Plus's reducers for bitwise and. */
#ifndef CLUNK_CILK_REDUCER_OPAND_H
#define CLUNK_CILK_REDUCER_OPAND_H
#pragma GCC system_header

#include <cilk/reducer.h>

#define CILK_C_REDUCER_OPAND_TYPE(name) cilk_c_reducer_opand_##name
#define CILK_C_REDUCER_OPAND(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_opand_##name, variable, start)

#define CLUNK_DEFINE_OPAND(name, Type, least, most) \
    CLUNK_DEFINE_REDUCER(cilk_c_reducer_opand_##name, Type, *view = (Type)~0, *left &= *right)
CLUNK_INTEGER_TYPES(CLUNK_DEFINE_OPAND)

#endif
