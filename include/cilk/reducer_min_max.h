/* Cilk Plus's reducers for minima and maxima, perhaps with an index. The first of equals wins. */
#ifndef CLUNK_CILK_REDUCER_MIN_MAX_H
#define CLUNK_CILK_REDUCER_MIN_MAX_H
#pragma GCC system_header

#include <cilk/reducer.h>

/* A candidate of another type must also win as it would be stored, or the schedule would matter. */
#define CLUNK_WINS(candidate, beats, best) \
    ((candidate)beats(best) && (__typeof__(best))(candidate)beats(best))

#define CLUNK_OFFER(reducer, beats, candidate) \
    do { \
        __auto_type clunk_candidate = (candidate); \
        __auto_type clunk_best = &REDUCER_VIEW(reducer); \
        if (CLUNK_WINS(clunk_candidate, beats, *clunk_best)) \
            *clunk_best = clunk_candidate; \
    } while (0)

#define CLUNK_OFFER_AT(reducer, beats, position, candidate) \
    do { \
        __auto_type clunk_candidate = (candidate); \
        __auto_type clunk_best = &REDUCER_VIEW(reducer); \
        if (CLUNK_WINS(clunk_candidate, beats, clunk_best->value)) { \
            clunk_best->index = (position); \
            clunk_best->value = clunk_candidate; \
        } \
    } while (0)

#define CILK_C_REDUCER_MIN_TYPE(name) cilk_c_reducer_min_##name
#define CILK_C_REDUCER_MIN(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_min_##name, variable, start)
#define CILK_C_REDUCER_MIN_CALC(reducer, candidate) CLUNK_OFFER(reducer, <, candidate)
#define CILK_C_REDUCER_MIN_INDEX_TYPE(name) cilk_c_reducer_min_index_##name
#define CILK_C_REDUCER_MIN_INDEX(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_min_index_##name, variable, {0, start})
#define CILK_C_REDUCER_MIN_INDEX_CALC(reducer, position, candidate) \
    CLUNK_OFFER_AT(reducer, <, position, candidate)

#define CILK_C_REDUCER_MAX_TYPE(name) cilk_c_reducer_max_##name
#define CILK_C_REDUCER_MAX(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_max_##name, variable, start)
#define CILK_C_REDUCER_MAX_CALC(reducer, candidate) CLUNK_OFFER(reducer, >, candidate)
#define CILK_C_REDUCER_MAX_INDEX_TYPE(name) cilk_c_reducer_max_index_##name
#define CILK_C_REDUCER_MAX_INDEX(variable, name, start) \
    CLUNK_READY_REDUCER(cilk_c_reducer_max_index_##name, variable, {0, start})
#define CILK_C_REDUCER_MAX_INDEX_CALC(reducer, position, candidate) \
    CLUNK_OFFER_AT(reducer, >, position, candidate)

#define CLUNK_DEFINE_EXTREME(kind, beats, name, Type, worst) \
    typedef struct { \
        ptrdiff_t index; \
        Type value; \
    } cilk_c_reducer_##kind##_index_view_##name; \
    CLUNK_DEFINE_REDUCER(cilk_c_reducer_##kind##_##name, Type, *view = (worst), \
                         if (*right beats * left) *left = *right) \
    CLUNK_DEFINE_REDUCER(cilk_c_reducer_##kind##_index_##name, \
                         cilk_c_reducer_##kind##_index_view_##name, \
                         (view->index = 0, view->value = (worst)), \
                         if (right->value beats left->value) *left = *right)

#define CLUNK_DEFINE_EXTREMES(name, Type, least, most) \
    CLUNK_DEFINE_EXTREME(min, <, name, Type, most) \
    CLUNK_DEFINE_EXTREME(max, >, name, Type, least)
CLUNK_NUMBER_TYPES(CLUNK_DEFINE_EXTREMES)

#endif
