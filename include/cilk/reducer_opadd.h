/* Cilk Plus's reducers for sums. */
#ifndef CLUNK_CILK_REDUCER_OPADD_H
#define CLUNK_CILK_REDUCER_OPADD_H
#pragma GCC system_header

#include <cilk/reducer.h>

#define CILK_C_REDUCER_OPADD_TYPE(name) cilk_c_reducer_opadd_##name
#define CILK_C_REDUCER_OPADD(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_opadd_##name, variable, start)

#define CLUNK_DEFINE_OPADD(name, Type, least, most) \
    CLUNK_DEFINE_REDUCER(cilk_c_reducer_opadd_##name, Type, *view = 0, *left += *right)
CLUNK_NUMBER_TYPES(CLUNK_DEFINE_OPADD)

#endif
