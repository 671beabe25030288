// A device has every conversion for streams but %n and %ls, and only the common ones for strings;
// see runtime/library/stdio.c and format.c. Any other stops the job, for which the runtime has to
// be prepared. So a literal format is checked here, and a call with any other is marked if its
// arguments would suit such a conversion. So is a call of the program's own variadic functions.
#include "frontend/lifter.h"

#include <string.h>

typedef enum { FORMAT_SUPPORTED, FORMAT_UNKNOWN, FORMAT_UNSUPPORTED } FormatVerdict;

// `text` is what stands between the percent sign and the letter.
static bool is_supported(const char *text, char letter, bool makes_string)
{
    bool is_wide = strpbrk(text, "ljztqLZ") != NULL;
    if (letter == 's' || (letter == 'c' && makes_string))
        return !is_wide;
    if (makes_string)
        return letter && strchr("diouxX%", letter) && !strpbrk(text, "'I");
    return letter != 'n' && letter != 'S';
}

static FormatVerdict judge_text(Arena *arena, const char *format, bool makes_string)
{
    while ((format = strchr(format, '%'))) {
        size_t length = strspn(++format, "0123456789$.*-+ #'IhljztqLZ");
        if (!is_supported(arena_format(arena, "%.*s", (int)length, format), format[length],
                          makes_string))
            return FORMAT_UNSUPPORTED;
        format += length + (format[length] != '\0');
    }
    return FORMAT_SUPPORTED;
}

// A null cursor unless the variable, or each of its elements, keeps its first value.
static CXCursor constant_initializer(CXCursor variable)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(variable));
    return variable.kind == CXCursor_VarDecl && clang_isConstQualifiedType(type)
               ? clang_Cursor_getVarDeclInitializer(variable)
               : clang_getNullCursor();
}

// The worst verdict on the literals that the expression may be, also through constants and tables.
static FormatVerdict judge_format(Body *body, CXCursor format, bool makes_string, int depth)
{
    enum { MAX_DEPTH = 8 }; // A constant may be initialised with itself.
    if (clang_Cursor_isNull(format) || depth > MAX_DEPTH)
        return FORMAT_UNKNOWN;
    format = skip_wrappers(body->syntax, format);
    if (format.kind == CXCursor_StringLiteral)
        return judge_text(body->arena, spelling_of(body->syntax, format), makes_string);
    if (format.kind == CXCursor_DeclRefExpr)
        return judge_format(body, constant_initializer(clang_getCursorReferenced(format)),
                            makes_string, depth + 1);
    CursorList parts = children_of(body->syntax, format);
    if (format.kind == CXCursor_ArraySubscriptExpr)
        return judge_format(body, parts.items[0], makes_string, depth + 1);
    if (format.kind != CXCursor_ConditionalOperator && format.kind != CXCursor_InitListExpr)
        return FORMAT_UNKNOWN;
    FormatVerdict worst = FORMAT_SUPPORTED;
    for (size_t i = format.kind == CXCursor_ConditionalOperator; i < parts.count; i++) {
        FormatVerdict verdict = judge_format(body, parts.items[i], makes_string, depth + 1);
        worst = verdict > worst ? verdict : worst;
    }
    return worst;
}

// NULL unless the argument points at an integer.
static const CType *integer_behind(Body *body, CXCursor call, size_t index)
{
    const CType *type =
        decay(body->arena, type_of(body, clang_Cursor_getArgument(call, (unsigned)index)));
    return is_data_pointer(type) && type->element->kind == C_NUMBER &&
                   type->element->ir.kind == TYPE_INTEGER
               ? type->element
               : NULL;
}

// As %n and %ls need, also in %hhn.
static bool passes_counter(Body *body, CXCursor call, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const CType *integer = integer_behind(body, call, i);
        if (integer &&
            (integer->ir.size > 1 || clang_getCanonicalType(integer->clang).kind == CXType_SChar))
            return true;
    }
    return false;
}

static bool passes_float(const ExpressionList *arguments)
{
    FOR_EACH (argument, *arguments)
        if (argument->type.kind == TYPE_FLOAT)
            return true;
    return false;
}

void check_format(Body *body, CXCursor call, const Function *callee,
                  const ExpressionList *arguments)
{
    bool is_printf = callee->kind == FUNCTION_LIBRARY && strstr(callee->name, "printf");
    // The format is the parameter before the unnamed arguments, or before their list.
    size_t index = callee->parameters.count - 2;
    if ((!is_printf && !callee->is_variadic) || index >= (size_t)clang_Cursor_getNumArguments(call))
        return;
    bool makes_string =
        is_printf && (strstr(callee->name, "_sprintf") || strstr(callee->name, "_snprintf"));
    FormatVerdict verdict =
        is_printf
            ? judge_format(body, clang_Cursor_getArgument(call, (unsigned)index), makes_string, 0)
            : FORMAT_UNKNOWN;
    if (makes_string && passes_float(arguments))
        unsupported(body, call, "a device cannot format a float into a string");
    else if (verdict == FORMAT_UNSUPPORTED)
        unsupported(body, call, "a device lacks a conversion that this format has");
    else if (verdict == FORMAT_UNKNOWN)
        body->builder.function->may_give_up |=
            makes_string || passes_counter(body, call, index + 1, arguments->count);
}
