// Spells C's types so that they mean the same outside the function that uses them.
//
// A spelling is a type name that can also start a declaration, as `__typeof__(int [3]) *` can.
#pragma once

#include "frontend/lifter.h"

typedef struct TypeScope {
    Body *body;
    // Unless these two are NULL, the spelling is for an outlined function and not for file scope.
    // Returns the name that a tag or a typedef of the enclosing function has there, or NULL.
    const char *(*name_local_type)(struct TypeScope *scope, CXCursor declaration);
    // Returns the length of the array that so many dereferences lead to.
    const char *(*name_length)(struct TypeScope *scope, unsigned depth);
    // If not NULL, is told of each name from file scope that the spelling has.
    void (*note_outer_name)(struct TypeScope *scope, const char *name);
} TypeScope;

// These return NULL if there is no such spelling.
const char *spell_type(TypeScope *scope, CXType type);
// As a parameter, so arrays and functions become pointers.
const char *spell_decayed_type(TypeScope *scope, CXType type);
// Likewise without qualifiers, and at file scope.
const char *spell_value_type(Body *body, CXType type);

bool is_tag(CXCursor declaration);
// `struct`, `union` or `enum`.
const char *tag_keyword(CXCursor declaration);
// Each has a space before it.
const char *spell_tokens(const Syntax *syntax, TokenRange tokens);
const char *spell_attribute(const Syntax *syntax, CXCursor attribute);
const char *spell_attributes(const Syntax *syntax, CXCursor declaration);
// Whether the declaration belongs to the definition that is being lifted.
bool is_in_definition(const Body *body, CXCursor declaration);
// The one at file scope that the body is or was outlined from.
Function *definition_of(const Body *body);
