/* Cilk Plus's reducers for products. */
#ifndef CLUNK_CILK_REDUCER_OPMUL_H
#define CLUNK_CILK_REDUCER_OPMUL_H
#pragma GCC system_header

#include <cilk/reducer.h>

#define CILK_C_REDUCER_OPMUL_TYPE(name) cilk_c_reducer_opmul_##name
#define CILK_C_REDUCER_OPMUL(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_opmul_##name, variable, start)

#define CLUNK_DEFINE_OPMUL(name, Type, least, most) \
    CLUNK_DEFINE_REDUCER(cilk_c_reducer_opmul_##name, Type, *view = 1, *left *= *right)
CLUNK_NUMBER_TYPES(CLUNK_DEFINE_OPMUL)

#endif
