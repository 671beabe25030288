// The part of a type that libclang does not see: whether it is a reducer, or leads to one.
#pragma once

#include "frontend/syntax/syntax.h"

// It stays the same through pointers, arrays and the results of functions, since the C type tells
// how many of those still lie between it and the reducer.
typedef struct {
    size_t keyword;  // 0 if the type leads to no reducer.
    unsigned levels; // Of such derivations in the view's own type.
} ReducerType;

// Of a variable, member, parameter, function or typedef; also of a cast or a compound literal.
ReducerType declared_reducer_type(const Syntax *syntax, CXCursor declaration);
// The part of that which comes from a typedef or a typeof.
ReducerType inherited_reducer_type(const Syntax *syntax, CXCursor declaration);
ReducerType expression_reducer_type(const Syntax *syntax, CXCursor expression);

// Whether something of both types is the reducer, and whether it only leads to one.
bool is_reducer_type(ReducerType reducer, CXType type);
bool leads_to_reducer(ReducerType reducer, CXType type);
// Whether the expression leads to one.
bool is_reducer_pointer(const Syntax *syntax, CXCursor expression);
// Whether an object of both types is a reducer, or has one among its members and elements.
bool holds_reducer(const Syntax *syntax, ReducerType reducer, CXType type);

// Canonical, and without its array dimensions.
CXType element_type(CXType type);
// Empty unless it is a struct or a union.
CursorList fields_of(const Syntax *syntax, CXType type);
bool is_typeof_operand(const Syntax *syntax, CXCursor expression);
// Whether it is written `__builtin_addressof(x)`, which libclang has seen as `(&(x))`.
bool is_addressof(const Syntax *syntax, CXCursor expression);
