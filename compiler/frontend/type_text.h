// Spells C's types so that they mean the same outside the function that uses them.
//
// A spelling is a type name that can also start a declaration, as `__typeof__(int [3]) *` can.
#pragma once

#include "frontend/lifter.h"

typedef struct TypeScope {
    Body *body;
    // Unless these two are NULL, the spelling is for an outlined function and not for file scope.
    // Returns the name that a struct, union or enum of the enclosing function has there, or NULL.
    const char *(*name_local_type)(struct TypeScope *scope, CXCursor declaration);
    // Returns the length of the array that so many dereferences lead to.
    const char *(*name_length)(struct TypeScope *scope, unsigned depth);
} TypeScope;

// These return NULL if there is no such spelling.
const char *spell_type(TypeScope *scope, CXType type);
// As a parameter, so arrays and functions become pointers.
const char *spell_decayed_type(TypeScope *scope, CXType type);
// Likewise without qualifiers, and at file scope.
const char *spell_value_type(Body *body, CXType type);

// `struct`, `union` or `enum`.
const char *tag_keyword(CXCursor declaration);
// Whether the declaration belongs to the definition that is being lifted.
bool is_in_definition(const Body *body, CXCursor declaration);
// The one at file scope that the body is or was outlined from.
Function *definition_of(const Body *body);
