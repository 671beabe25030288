// Types and expressions in OpenCL C. Pointers are translated here, wherever one enters or leaves a
// scalar variable (see runtime/kernel/memory.cl).
#include "emit/kernel_writer.h"

#include <inttypes.h>
#include <math.h>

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

static bool is_surely_valid(const Expression *address)
{
    uint64_t offset = 0;
    if (address->kind == EXPRESSION_BINARY && address->operands[1]->kind == EXPRESSION_INTEGER) {
        offset = address->operands[1]->integer;
        address = address->operands[0];
    }
    if (address->kind == EXPRESSION_OBJECT)
        return offset < address->object->size;
    return address->kind == EXPRESSION_VARIABLE && address->variable->is_storage;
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
    return operand->kind == EXPRESSION_BINARY && is_surely_valid(operand) &&
           is_misaligned_offset(place, operand->operands[1]);
}

// The bytes themselves: a pointer among them is in the host's form.
static const char *place_text(KernelWriter *writer, const Expression *place)
{
    if (place->kind == EXPRESSION_VARIABLE)
        return variable_text(writer, place->variable);
    if (place->kind == EXPRESSION_LOAD && place->access != ACCESS_PLAIN)
        return indexed_place_text(writer, place);
    const Expression *operand = place->operands[0];
    const char *type = type_text(writer, place->type), *where = expression_text(writer, operand);
    if (place->member && *place->member)
        where = arena_format(writer->arena, "%s /* %s */", where, place->member);
    const char *manner = is_unaligned(place) ? "UNALIGNED_" : "";
    if (place->kind == EXPRESSION_PART)
        return arena_format(writer->arena, "%sPART(%s, %s, %s)", manner, type,
                            variable_text(writer, place->variable), where);
    if (!*manner && place->is_volatile && place->type.kind != TYPE_BYTES)
        manner = "VOLATILE_";
    else if (!*manner && is_surely_valid(operand))
        manner = "SURELY_";
    return arena_format(writer->arena, "%sAT(%s, %s)", manner, type, where);
}

static const char *translated(KernelWriter *writer, const char *side, const char *pointer)
{
    return arena_format(writer->arena, "clunk_to_%s(w, %s)", side, pointer);
}

static bool holds_host_pointer(const Expression *place)
{
    return place->type.kind == TYPE_POINTER && place->kind != EXPRESSION_VARIABLE;
}

static Phrase conversion_phrase(KernelWriter *writer, const Expression *conversion)
{
    const Expression *operand = conversion->operands[0];
    if (conversion->type.kind == TYPE_POINTER)
        return (Phrase){translated(writer, "device", expression_text(writer, operand)),
                        PRECEDENCE_PRIMARY};
    if (operand->type.kind == TYPE_POINTER)
        return cast(writer, conversion->type,
                    translated(writer, "host", expression_text(writer, operand)));
    return cast(writer, conversion->type, operand_text(writer, operand, PRECEDENCE_UNARY));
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

static Phrase binary_phrase(KernelWriter *writer, const Expression *expression)
{
    Operator operation = expression->operation;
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
    const char *text = arena_format(
        writer->arena, "%s %s %s", operand_text(writer, expression->operands[0], left),
        operator_spelling(operation), operand_text(writer, expression->operands[1], right));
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
    return (Phrase){arena_format(writer->arena, "%s(%s%s)", call->primitive->name,
                                 is_pure ? "" : "w",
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
    case EXPRESSION_OBJECT: {
        const Object *object = expression->object;
        return (Phrase){arena_format(arena, "OBJECT(%zu /* %s */)", object->index,
                                     object->kind == OBJECT_STRING ? "a string" : object->name),
                        PRECEDENCE_PRIMARY};
    }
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
        return conversion_phrase(writer, expression);
    case EXPRESSION_SELECT:
        return (Phrase){arena_format(arena, "%s ? %s : %s",
                                     operand_text(writer, operands[0], PRECEDENCE_SELECT + 1),
                                     operand_text(writer, operands[1], PRECEDENCE_SELECT + 1),
                                     operand_text(writer, operands[2], PRECEDENCE_SELECT)),
                        PRECEDENCE_SELECT};
    case EXPRESSION_PRIMITIVE:
        return primitive_phrase(writer, expression);
    default: {
        const char *place = place_text(writer, expression);
        return (Phrase){holds_host_pointer(expression) ? translated(writer, "device", place)
                                                       : place,
                        PRECEDENCE_PRIMARY};
    }
    }
}

void write_assignment(KernelWriter *writer, const Expression *place, const Expression *value)
{
    if (value->kind == EXPRESSION_UNDEFINED || value->type.size == 0)
        return;
    if (value->type.kind == TYPE_BYTES && value->kind == EXPRESSION_INTEGER &&
        !is_unaligned(place)) {
        write_line(&writer->out, "CLEAR(%s);", place_text(writer, place));
        return;
    }
    const char *text = NULL;
    if (!holds_host_pointer(place) || value->kind == EXPRESSION_INTEGER)
        text = expression_text(writer, value);
    else if (is_place(value) && holds_host_pointer(value))
        text = place_text(writer, value);
    else
        text = translated(writer, "host", expression_text(writer, value));
    write_line(&writer->out, "%s = %s;", place_text(writer, place), text);
}
