// Types and expressions in OpenCL C.
#include "lower/regions.h"
#include "print/kernel_writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { PRECEDENCE_SELECT = 3, PRECEDENCE_UNARY = 14, PRECEDENCE_PRIMARY = 15 };

typedef struct {
    const char *text;
    int precedence;
} Phrase;

static const char *bytes_type_text(KernelWriter *writer, Type type)
{
    bool is_known = false;
    FOR_EACH (known, writer->bytes_types)
        is_known |= same_type(known, type);
    if (!is_known)
        LIST_PUSH(writer->arena, writer->bytes_types, type);
    return arena_format(writer->arena, "Bytes%" PRIu64 "By%u", type.size, type.alignment);
}

const char *type_text(KernelWriter *writer, Type type)
{
    static const char *const integers[] = {
        [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};
    switch (type.kind) {
    case TYPE_INTEGER:
        return integers[type.size] + type.is_signed;
    case TYPE_FLOAT:
        return type.size == 4 ? "float" : "double";
    case TYPE_POINTER:
        return "Pointer";
    case TYPE_REGION:
        return "Region";
    case TYPE_BYTES:
        return bytes_type_text(writer, type);
    default:
        return "void";
    }
}

const char *variable_text(const KernelWriter *writer, const Variable *variable)
{
    return writer->names[writer->function->index].variables[variable->index];
}

static Phrase phrase_of(KernelWriter *writer, const Expression *expression);

static const char *operand_text(KernelWriter *writer, const Expression *operand, int precedence)
{
    Phrase phrase = phrase_of(writer, operand);
    return phrase.precedence < precedence ? arena_format(writer->arena, "(%s)", phrase.text)
                                          : phrase.text;
}

const char *expression_text(KernelWriter *writer, const Expression *expression)
{
    return phrase_of(writer, expression).text;
}

static Phrase cast(KernelWriter *writer, Type type, const char *operand)
{
    return (Phrase){arena_format(writer->arena, "(%s)%s", type_text(writer, type), operand),
                    PRECEDENCE_UNARY};
}

static Phrase integer_phrase(KernelWriter *writer, const Expression *constant)
{
    Type type = constant->type;
    uint64_t value = constant->integer;
    if (type.kind == TYPE_BYTES)
        return (Phrase){arena_format(writer->arena, "zero%s()", type_text(writer, type)),
                        PRECEDENCE_PRIMARY};
    if (!type.is_signed && type.size >= 4)
        return (Phrase){arena_format(writer->arena,
                                     value < 65536 ? "%" PRIu64 "%s" : "%#" PRIx64 "%s", value,
                                     type.size == 8 ? "ul" : "u"),
                        PRECEDENCE_PRIMARY};
    // The most negative number has no literal.
    if (type.size >= 4 && value == UINT64_MAX << (8 * type.size - 1))
        return (Phrase){type.size == 8 ? "LONG_MIN" : "INT_MIN", PRECEDENCE_PRIMARY};
    return (Phrase){
        arena_format(writer->arena, "%" PRId64 "%s", (int64_t)value, type.size == 8 ? "l" : ""),
        PRECEDENCE_UNARY};
}

static Phrase float_phrase(KernelWriter *writer, const Expression *constant)
{
    double value = constant->real;
    if (!isfinite(value))
        return cast(writer, constant->type,
                    isnan(value) ? "NAN"
                    : value < 0  ? "-INFINITY"
                                 : "INFINITY");
    // Hexadecimal is exact; small multiples of 1/16 are exact in decimal too, and easier to read.
    bool is_simple = fabs(value) < 1e5 && value * 16 == floor(value * 16);
    const char *format = !is_simple ? "%a%s" : value == floor(value) ? "%.1f%s" : "%.9g%s";
    return (Phrase){arena_format(writer->arena, format, value, constant->type.size == 4 ? "f" : ""),
                    PRECEDENCE_UNARY};
}

static bool is_misaligned_offset(const Expression *place, const Expression *offset)
{
    return offset->kind == EXPRESSION_INTEGER && offset->integer % place->type.alignment;
}

static bool is_unaligned(const Expression *place)
{
    if (place->kind == EXPRESSION_VARIABLE || place->is_unaligned)
        return place->is_unaligned;
    const Expression *operand = place->operands[0];
    if (place->kind == EXPRESSION_PART)
        return is_misaligned_offset(place, operand) ||
               place->type.alignment > place->variable->type.alignment;
    return operand->kind == EXPRESSION_BINARY && is_surely_valid(place) &&
           is_misaligned_offset(place, operand->operands[1]);
}

static const char *with_member(KernelWriter *writer, const Expression *place, const char *text)
{
    return place->member && *place->member
               ? arena_format(writer->arena, "%s /* %s */", text, place->member)
               : text;
}

// One of the routes in runtime/kernel/memory.cl.
static const char *route_text(KernelWriter *writer, const Expression *load, bool is_store)
{
    const char *direction = is_store ? "INTO" : "FROM";
    if (!region_of(load))
        return arena_format(writer->arena, "%s_ANYWHERE", direction);
    return arena_format(writer->arena, "%s(%s)",
                        is_surely_valid(load) ? "SURELY"
                        : load->is_tested     ? "TESTED"
                                              : direction,
                        expression_text(writer, region_of(load)));
}

static const char *place_text(KernelWriter *writer, const Expression *place, bool is_store)
{
    if (place->kind == EXPRESSION_VARIABLE)
        return variable_text(writer, place->variable);
    const Expression *operand = place->operands[0];
    const char *type = type_text(writer, place->type);
    const char *manner = is_unaligned(place) ? "UNALIGNED_" : "";
    if (place->kind == EXPRESSION_PART)
        return arena_format(writer->arena, "%sPART(%s, %s, %s)", manner, type,
                            variable_text(writer, place->variable),
                            with_member(writer, place, expression_text(writer, operand)));
    if (!*manner && place->is_volatile && place->type.kind != TYPE_BYTES)
        manner = "VOLATILE_";
    // An offset from a null pointer is no pointer to a device's compiler.
    const Expression *base = without_offset(operand);
    base = base->kind == EXPRESSION_INTEGER ? operand : base;
    const char *offset = base == operand ? "0" : expression_text(writer, operand->operands[1]);
    return arena_format(writer->arena, "%sAT(%s, %s, %s, %s)", manner, type,
                        expression_text(writer, base), with_member(writer, place, offset),
                        route_text(writer, place, is_store));
}

static Phrase object_phrase(KernelWriter *writer, const Expression *expression)
{
    const Object *object = expression->object;
    const char *index = arena_format(writer->arena, "%zu /* %s */", object->index,
                                     object->kind == OBJECT_STRING ? "a string" : object->name);
    return (Phrase){
        expression->type.kind == TYPE_REGION
            ? arena_format(writer->arena, "REGION_OF(%s, %" PRIu64 ")", index, object->size)
            : arena_format(writer->arena, "OBJECT(%s)", index),
        PRECEDENCE_PRIMARY};
}

// Under -fwrapv, signed arithmetic is done unsigned.
static bool must_wrap(const KernelWriter *writer, const Expression *expression)
{
    Operator operation = expression->operation;
    return writer->program->signed_overflow_wraps && expression->type.is_signed &&
           expression->operands[0]->type.kind == TYPE_INTEGER &&
           (operation == OPERATOR_ADD || operation == OPERATOR_SUBTRACT ||
            operation == OPERATOR_MULTIPLY || operation == OPERATOR_NEGATE);
}

static Phrase wrapping_phrase(KernelWriter *writer, const Expression *expression)
{
    Expression *operands[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < expression->operand_count; i++)
        operands[i] = make_convert(writer->arena, integer_type(expression->type.size, false),
                                   expression->operands[i]);
    return cast(writer, expression->type,
                operand_text(writer, remake_expression(writer->arena, expression, operands),
                             PRECEDENCE_UNARY));
}

// See Note [Products] in runtime/kernel/prelude.cl. A power of two makes a shift instead.
static bool is_true_product(const Expression *expression)
{
    if (expression->operation != OPERATOR_MULTIPLY || expression->type.kind != TYPE_INTEGER)
        return false;
    for (unsigned i = 0; i < expression->operand_count; i++) {
        const Expression *factor = expression->operands[i];
        if (factor->kind == EXPRESSION_INTEGER && (factor->integer & (factor->integer - 1)) == 0)
            return false;
    }
    return true;
}

// Division and square roots of these go by runtime/kernel/floats.cl.
static bool is_single(const Expression *expression)
{
    return same_type(expression->type, float_type(4));
}

static Phrase binary_phrase(KernelWriter *writer, const Expression *expression)
{
    Operator operation = expression->operation;
    if (operation == OPERATOR_DIVIDE && is_single(expression))
        return (Phrase){arena_format(writer->arena, "DIVIDE(%s, %s)",
                                     expression_text(writer, expression->operands[0]),
                                     expression_text(writer, expression->operands[1])),
                        PRECEDENCE_PRIMARY};
    int precedence = operator_precedence(operation), left = precedence, right = precedence + 1;
    // Few readers know how the bitwise operators rank.
    bool needs_brackets = operation == OPERATOR_SHIFT_LEFT || operation == OPERATOR_SHIFT_RIGHT ||
                          is_bitwise(operation);
    if (needs_brackets) {
        const Expression *first = expression->operands[0];
        bool continues = first->kind == EXPRESSION_BINARY && first->operation == operation;
        right = PRECEDENCE_UNARY;
        left = continues ? precedence : right;
    }
    const Expression *second = expression->operands[1];
    const char *text =
        arena_format(writer->arena, "%s %s %s", operand_text(writer, expression->operands[0], left),
                     operator_spelling(operation),
                     may_divide_badly(expression) ? arena_format(writer->arena, "DIVISOR(%s, %s)",
                                                                 type_text(writer, second->type),
                                                                 expression_text(writer, second))
                                                  : operand_text(writer, second, right));
    if (operation == OPERATOR_SUBTRACT && expression->operands[0]->type.kind == TYPE_POINTER)
        return cast(writer, long_type, arena_format(writer->arena, "(%s)", text));
    if (is_true_product(expression))
        return (Phrase){arena_format(writer->arena, "PRODUCT(%s)", text), PRECEDENCE_PRIMARY};
    return (Phrase){text, precedence};
}

const char *arguments_text(KernelWriter *writer, const ExpressionList *arguments)
{
    const char *text = "";
    FOR_EACH (argument, *arguments)
        text = arena_format(writer->arena, "%s, %s", text, expression_text(writer, argument));
    return text;
}

static Phrase primitive_phrase(KernelWriter *writer, const Expression *call)
{
    ExpressionList operands = {(Expression **)call->operands, call->operand_count,
                               call->operand_count};
    const char *arguments = arguments_text(writer, &operands);
    bool is_pure = call->primitive->kind == PRIMITIVE_PURE;
    const char *name = call->primitive->name;
    if (is_single(call) && strcmp(name, "sqrt") == 0)
        name = "SQRT";
    return (Phrase){arena_format(writer->arena, "%s(%s%s)", name, is_pure ? "" : "w",
                                 is_pure && *arguments ? arguments + 2 : arguments),
                    PRECEDENCE_PRIMARY};
}

static Phrase phrase_of(KernelWriter *writer, const Expression *expression)
{
    Expression *const *operands = expression->operands;
    Arena *arena = writer->arena;
    switch (expression->kind) {
    case EXPRESSION_INTEGER:
        return integer_phrase(writer, expression);
    case EXPRESSION_FLOAT:
        return float_phrase(writer, expression);
    case EXPRESSION_OBJECT:
        return object_phrase(writer, expression);
    case EXPRESSION_UNARY:
        if (must_wrap(writer, expression))
            return wrapping_phrase(writer, expression);
        return (Phrase){arena_format(arena, "%s%s", operator_spelling(expression->operation),
                                     operand_text(writer, operands[0], PRECEDENCE_PRIMARY)),
                        PRECEDENCE_UNARY};
    case EXPRESSION_BINARY:
        return must_wrap(writer, expression) ? wrapping_phrase(writer, expression)
                                             : binary_phrase(writer, expression);
    case EXPRESSION_CONVERT:
        return cast(writer, expression->type, operand_text(writer, operands[0], PRECEDENCE_UNARY));
    case EXPRESSION_SELECT:
        return (Phrase){arena_format(arena, "%s ? %s : %s",
                                     operand_text(writer, operands[0], PRECEDENCE_SELECT + 1),
                                     operand_text(writer, operands[1], PRECEDENCE_SELECT + 1),
                                     operand_text(writer, operands[2], PRECEDENCE_SELECT)),
                        PRECEDENCE_SELECT};
    case EXPRESSION_PRIMITIVE:
        return primitive_phrase(writer, expression);
    default:
        return (Phrase){place_text(writer, expression, false), PRECEDENCE_PRIMARY};
    }
}

void write_assignment(KernelWriter *writer, const Expression *place, const Expression *value)
{
    if (value->kind == EXPRESSION_UNDEFINED || value->type.size == 0)
        return;
    if (value->type.kind == TYPE_BYTES && value->kind == EXPRESSION_INTEGER &&
        !is_unaligned(place)) {
        write_line(&writer->out, "CLEAR(%s);", place_text(writer, place, true));
        return;
    }
    write_line(&writer->out, "%s = %s;", place_text(writer, place, true),
               expression_text(writer, value));
}
