#include "frontend/syntax/c_type.h"

#include "frontend/syntax/syntax.h"

#include <string.h>

typedef struct {
    TypeTable *table;
    CType *record;
} FieldCollector;

static enum CXVisitorResult collect_field(CXCursor cursor, CXClientData data)
{
    FieldCollector *collector = data;
    Arena *arena = collector->table->arena;
    CXType type = clang_getCursorType(cursor);
    bool is_anonymous = clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type));
    Field field = {.name = is_anonymous ? "" : take_string(arena, clang_getCursorSpelling(cursor)),
                   .type = convert_type(collector->table, type),
                   .bit_offset = (uint64_t)clang_Cursor_getOffsetOfField(cursor)};
    if (clang_Cursor_isBitField(cursor))
        field.bit_width = (unsigned)clang_getFieldDeclBitWidth(cursor);
    if (*field.name || !clang_Cursor_isBitField(cursor))
        LIST_PUSH(arena, collector->record->fields, field);
    return CXVisit_Continue;
}

static Type storage_of(CXType type)
{
    long long size = clang_Type_getSizeOf(type), alignment = clang_Type_getAlignOf(type);
    // No access needs more than eight.
    return bytes_type(size < 0 ? 0 : (uint64_t)size,
                      alignment < 1 ? 1 : (alignment > 8 ? 8 : (unsigned)alignment));
}

static void describe_pointer(CType *type, const CType *element)
{
    type->kind = C_POINTER;
    type->element = element;
    type->is_variably_modified = element->is_variably_modified;
    type->ir = element->kind == C_FUNCTION ? ulong_type : pointer_type;
    type->ir.host_name = "void *";
}

static void describe_array(TypeTable *table, CType *type)
{
    long long count = clang_getArraySize(type->clang);
    type->kind = C_ARRAY;
    type->element = convert_type(table, clang_getArrayElementType(type->clang));
    type->count = count < 0 ? 0 : (uint64_t)count;
    type->is_variable_array = type->clang.kind == CXType_VariableArray;
    type->is_variably_modified = type->is_variable_array || type->element->is_variably_modified;
}

static void describe_record(TypeTable *table, CType *type)
{
    type->kind = C_RECORD;
    type->is_union = clang_getTypeDeclaration(type->clang).kind == CXCursor_UnionDecl;
    type->ir.host_name =
        take_string(table->arena, clang_getTypeSpelling(clang_getUnqualifiedType(type->clang)));
    clang_Type_visitFields(type->clang, collect_field, &(FieldCollector){table, type});
}

static void describe_complex(CType *type, const CType *part)
{
    type->kind = C_UNSUPPORTED;
    if (part->ir.kind != TYPE_FLOAT)
        return;
    type->kind = C_COMPLEX;
    type->element = part;
    type->ir = bytes_type(2 * part->ir.size, part->ir.alignment);
    type->ir.host_name = part->ir.size == 4 ? "float _Complex" : "double _Complex";
}

static void describe(TypeTable *table, CType *type)
{
    CXType clang = type->clang;
    type->ir = storage_of(clang);
    switch (clang.kind) {
    case CXType_Void:
        *type = (CType){.kind = C_VOID, .ir = void_type, .clang = clang};
        break;
    case CXType_Bool:
        type->kind = C_BOOL;
        type->ir = byte_type;
        type->ir.host_name = "_Bool";
        break;
    case CXType_Char_U ... CXType_ULongLong:
    case CXType_Char_S ... CXType_LongLong:
        type->kind = C_NUMBER;
        type->ir = integer_type(type->ir.size, clang.kind >= CXType_Char_S);
        break;
    case CXType_Float:
    case CXType_Double:
        type->kind = C_NUMBER;
        type->ir = float_type(type->ir.size);
        break;
    case CXType_Int128:
    case CXType_UInt128:
        type->kind = C_WIDE;
        type->is_signed = clang.kind == CXType_Int128;
        type->ir.host_name = type->is_signed ? "__int128_t" : "__uint128_t";
        break;
    case CXType_Complex:
        describe_complex(type, convert_type(table, clang_getElementType(clang)));
        break;
    case CXType_Enum:
        *type = *convert_type(table, clang_getEnumDeclIntegerType(clang_getTypeDeclaration(clang)));
        break;
    case CXType_Atomic:
        // Not a copy of the plain type, which may be a pointer that is still being described.
        type->clang = clang_getCanonicalType(clang_Type_getValueType(clang));
        describe(table, type);
        type->is_atomic = true;
        break;
    case CXType_Pointer:
        describe_pointer(type, convert_type(table, clang_getPointeeType(clang)));
        break;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
        describe_array(table, type);
        break;
    case CXType_Record:
        describe_record(table, type);
        break;
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        type->kind = C_FUNCTION;
        break;
    default:
        type->kind = C_UNSUPPORTED;
    }
}

const CType *convert_type(TypeTable *table, CXType type)
{
    type = clang_getCanonicalType(type);
    // This is what clang_equalTypes compares.
    CType *converted = map_find(&table->known, type.data, sizeof type.data);
    if (converted)
        return converted;
    // Known before it is described, since a record may point at itself.
    converted = NEW(table->arena, CType);
    converted->clang = type;
    map_set(table->arena, &table->known, type.data, sizeof type.data, converted);
    describe(table, converted);
    converted->is_volatile = clang_isVolatileQualifiedType(type);
    return converted;
}

const CType *pointer_to(Arena *arena, const CType *element)
{
    CType *pointer = NEW(arena, CType);
    describe_pointer(pointer, element);
    return pointer;
}

const CType *decay(Arena *arena, const CType *type)
{
    if (type->kind == C_ARRAY)
        return pointer_to(arena, type->element);
    return type->kind == C_FUNCTION ? pointer_to(arena, type) : type;
}

const CType *number_type(Arena *arena, Type ir)
{
    CType *number = NEW(arena, CType);
    *number = (CType){.kind = C_NUMBER, .ir = ir};
    return number;
}

const CType *complex_type(Arena *arena, const CType *part)
{
    CType *pair = NEW(arena, CType);
    describe_complex(pair, part);
    return pair;
}

bool is_composite_number(const CType *type)
{
    return type->kind == C_COMPLEX || type->kind == C_WIDE;
}

bool is_aggregate(const CType *type)
{
    return type->kind == C_ARRAY || type->kind == C_RECORD;
}

bool is_data_pointer(const CType *type)
{
    return type->ir.kind == TYPE_POINTER;
}

uint64_t object_size(const CType *type)
{
    bool is_flexible =
        type->kind == C_RECORD && type->fields.count && LIST_LAST(type->fields).type->ir.size == 0;
    return is_flexible ? 0 : type->ir.size;
}

bool find_field(Arena *arena, const CType *record, const char *name, FieldPath *path)
{
    FOR_EACH (field, record->fields) {
        LIST_PUSH(arena, *path, field_index);
        if (*field.name ? strcmp(field.name, name) == 0 : find_field(arena, field.type, name, path))
            return true;
        path->count--;
    }
    return false;
}
