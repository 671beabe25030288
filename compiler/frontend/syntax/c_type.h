// C's types as the lifter needs them: an IR type, plus what indexing and member access look at.
#pragma once

#include "ir/expression.h"
#include "support/map.h"

#include <clang-c/Index.h>

typedef enum {
    C_VOID,
    C_BOOL,
    C_NUMBER,
    C_POINTER,
    C_ARRAY,
    C_RECORD,
    C_FUNCTION,
    C_COMPLEX,
    C_WIDE,        // A 128-bit integer.
    C_UNSUPPORTED, // Such as long double and vectors.
} CKind;

typedef struct CType CType;

typedef struct {
    const char *name; // Empty for an anonymous struct or union.
    const CType *type;
    uint64_t bit_offset;
    unsigned bit_width; // 0 unless it is a bit-field.
} Field;

struct CType {
    CKind kind;
    Type ir;
    bool is_atomic, is_volatile, is_union;
    bool is_signed;       // Of a wide integer.
    const CType *element; // Of an array or a complex number, or what a pointer points at.
    uint64_t count;       // Of an array; 0 if not constant.
    LIST(Field) fields;   // Of a record, without unnamed bit-fields.
    CXType clang;
    // A type that involves a variable-length array has its sizes only once it has been resolved.
    bool is_variably_modified, is_variable_array;
    Expression *size; // Of a resolved variable array, in bytes.
};

typedef struct {
    Arena *arena;
    Map known;
} TypeTable;

const CType *convert_type(TypeTable *table, CXType type);
const CType *pointer_to(Arena *arena, const CType *element);
// Arrays and functions become pointers.
const CType *decay(Arena *arena, const CType *type);
const CType *number_type(Arena *arena, Type ir);
const CType *complex_type(Arena *arena, const CType *part);

bool is_aggregate(const CType *type);
// Whether it is a number that the IR holds as bytes.
bool is_composite_number(const CType *type);
bool is_data_pointer(const CType *type);
// 0 if unknown. An initialised flexible array makes a struct longer than its type.
uint64_t object_size(const CType *type);

// The indices that lead through anonymous members to the field, if the record has it.
typedef LIST(size_t) FieldPath;
bool find_field(Arena *arena, const CType *record, const char *name, FieldPath *path);
