/* Cilk Plus's reducers for C. Each is a struct with its callbacks and a value, and REDUCER_VIEW
 * treats that whole struct as one of OpenCilk's reducers. Keywords occur only in macros, since
 * clunkcc cannot edit a system header. */
#ifndef CLUNK_CILK_REDUCER_H
#define CLUNK_CILK_REDUCER_H
#pragma GCC system_header

#ifdef __cplusplus
#error "Cilk Plus's reducers for C++ are not supported"
#endif

#include <cilk/cilk.h>
#include <clunk/reducer_api.h>
#include <clunk/workers.h>

typedef void (*cilk_c_reducer_reduce_fn_t)(void *key, void *left, void *right);
typedef void (*cilk_c_reducer_identity_fn_t)(void *key, void *view);
typedef void (*cilk_c_reducer_destroy_fn_t)(void *key, void *view);

typedef struct {
    cilk_c_reducer_reduce_fn_t clunk_reduce; /* Null in a view that has no value yet. */
    cilk_c_reducer_identity_fn_t clunk_identity;
    cilk_c_reducer_destroy_fn_t clunk_destroy;
    /* Only in a view other than the reducer itself: */
    void *clunk_key;
    size_t clunk_value_offset;
} ClunkReducerHead;

CLUNK_HEADER_FUNCTION void __cilkrts_hyperobject_noop_destroy(void *key, void *view)
{
    (void)key, (void)view;
}

/* OpenCilk's identity function is not told its reducer, so the lookup has to set the value. */
CLUNK_HEADER_FUNCTION void clunk_clear_view(void *view)
{
    ((ClunkReducerHead *)view)->clunk_reduce = 0;
}

CLUNK_HEADER_FUNCTION void *clunk_value_of_view(void *view, void *key, size_t value_offset)
{
    ClunkReducerHead *head = (ClunkReducerHead *)view;
    if (!head->clunk_reduce) {
        *head = *(ClunkReducerHead *)key;
        head->clunk_key = key;
        head->clunk_value_offset = value_offset;
        head->clunk_identity(key, (char *)view + value_offset);
    }
    return (char *)view + value_offset;
}

CLUNK_HEADER_FUNCTION void clunk_reduce_views(void *left, void *right)
{
    ClunkReducerHead *head = (ClunkReducerHead *)right;
    size_t offset = head->clunk_value_offset;
    head->clunk_reduce(head->clunk_key, (char *)left + offset, (char *)right + offset);
    if (head->clunk_destroy)
        head->clunk_destroy(head->clunk_key, (char *)right + offset);
}

#define CILK_C_DECLARE_REDUCER(Type) \
    struct { \
        ClunkReducerHead clunk_head; \
        __typeof__(Type) value; \
    }
#define CILK_C_INIT_REDUCER(Type, reduce, identity, destroy, ...) \
    {{reduce, identity, destroy, 0, 0}, __VA_ARGS__}

#define CILK_C_REGISTER_REDUCER(reducer) \
    __cilkrts_reducer_register(&(reducer), sizeof(reducer), 0, 0)
#define CILK_C_UNREGISTER_REDUCER(reducer) __cilkrts_reducer_unregister(&(reducer))

#define REDUCER_VIEW(reducer) \
    (*__extension__({ \
        __auto_type clunk_key = &(reducer); \
        __typeof__(*clunk_key) cilk_reducer(clunk_clear_view, clunk_reduce_views) *clunk_views = \
            clunk_key; \
        (__typeof__(clunk_key->value) *)clunk_value_of_view( \
            &*clunk_views, clunk_key, __builtin_offsetof(__typeof__(*clunk_key), value)); \
    }))

/* ==== For the headers of the ready-made reducers ==== */

/* Each name that Cilk Plus has for a type, the type, and its least and greatest values. */
#define CLUNK_SIGNED(X, name, Type, most) X(name, Type, -(most) - 1, most)
#define CLUNK_UNSIGNED(X, name, Type) X(name, Type, 0, (Type) - 1)
#define CLUNK_FLOATING(X, name, Type) X(name, Type, -__builtin_inff(), __builtin_inff())
#define CLUNK_INTEGER_TYPES(X) \
    X(char, char, (char)-1 < 0 ? -128 : 0, (char)-1 < 0 ? 127 : 255) \
    X(wchar_t, wchar_t, (wchar_t) - 1 < 0 ? -__WCHAR_MAX__ - 1 : 0, __WCHAR_MAX__) \
    CLUNK_SIGNED(X, schar, signed char, __SCHAR_MAX__) \
    CLUNK_SIGNED(X, short, short, __SHRT_MAX__) \
    CLUNK_SIGNED(X, int, int, __INT_MAX__) \
    CLUNK_SIGNED(X, long, long, __LONG_MAX__) \
    CLUNK_SIGNED(X, longlong, long long, __LONG_LONG_MAX__) \
    CLUNK_UNSIGNED(X, uchar, unsigned char) \
    CLUNK_UNSIGNED(X, ushort, unsigned short) \
    CLUNK_UNSIGNED(X, uint, unsigned) \
    CLUNK_UNSIGNED(X, unsigned, unsigned) \
    CLUNK_UNSIGNED(X, ulong, unsigned long) \
    CLUNK_UNSIGNED(X, ulonglong, unsigned long long)
#define CLUNK_NUMBER_TYPES(X) \
    CLUNK_INTEGER_TYPES(X) \
    CLUNK_FLOATING(X, float, float) \
    CLUNK_FLOATING(X, double, double) \
    CLUNK_FLOATING(X, longdouble, long double)

/* `start` and `combine` are statements about `view`, and about `left` and `right`. */
#define CLUNK_DEFINE_REDUCER(Reducer, Value, start, combine) \
    typedef CILK_C_DECLARE_REDUCER(Value) Reducer; \
    CLUNK_HEADER_FUNCTION void Reducer##_identity(void *clunk_key, void *clunk_view) \
    { \
        Value *view = (Value *)clunk_view; \
        (void)clunk_key; \
        start; \
    } \
    CLUNK_HEADER_FUNCTION void Reducer##_reduce(void *clunk_key, void *clunk_left, \
                                                void *clunk_right) \
    { \
        Value *left = (Value *)clunk_left, *right = (Value *)clunk_right; \
        (void)clunk_key; \
        combine; \
    }

#define CLUNK_READY_REDUCER(Reducer, variable, ...) \
    Reducer variable = CILK_C_INIT_REDUCER(Reducer, Reducer##_reduce, Reducer##_identity, \
                                           __cilkrts_hyperobject_noop_destroy, __VA_ARGS__)

#endif
