// Nodes are built as they are written, without the constructors' folding, and the verifier judges
// their types.
#include "ir/expression.h"
#include "ir/parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 1000 };

// ==== Types ====

// The number in a name such as `i32`, or -1.
static long long size_after(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0 || !isdigit((unsigned char)name[length]))
        return -1;
    char *end = NULL;
    long long size = strtoll(name + length, &end, 10);
    return *end ? -1 : size;
}

static bool find_type(const char *name, Type *type)
{
    long long bits = size_after(name, (char[]){*name, '\0'}), bytes = size_after(name, "bytes");
    bool is_wide = bits == 32 || bits == 64;
    if ((*name == 'i' || *name == 'u') && (is_wide || bits == 8 || bits == 16))
        *type = integer_type((uint64_t)bits / 8, *name == 'i');
    else if (*name == 'f' && is_wide)
        *type = float_type((uint64_t)bits / 8);
    else if (bytes >= 0)
        *type = bytes_type((uint64_t)bytes, 1);
    else if (strcmp(name, "pointer") == 0)
        *type = pointer_type;
    else if (strcmp(name, "region") == 0)
        *type = region_type;
    else if (strcmp(name, "void") == 0)
        *type = void_type;
    else
        return false;
    return true;
}

Type parse_type(Scanner *scanner)
{
    Location location = scan_location(scanner);
    const char *name = scan_name(scanner, "a type");
    Type type;
    if (!find_type(name, &type))
        scan_fail(scanner, location, "there is no type '%s'", name);
    // After a blank, a slash would divide.
    if (*scanner->at.next == '/' && scan_accept(scanner, "/")) {
        type.alignment = (unsigned)scan_number(scanner, UINT32_MAX);
        if (__builtin_popcount(type.alignment) != 1)
            scan_fail(scanner, location, "an alignment must be a power of two");
    }
    return type;
}

static Type parse_suffix(Scanner *scanner, Type implied)
{
    return scan_accept(scanner, ":") ? parse_type(scanner) : implied;
}

// ==== Names ====

// NULL unless a name and a parenthesis come next. Takes nothing.
static const char *peek_applied_name(Scanner *scanner)
{
    Position start = scanner->at;
    char first = scan_peek(scanner);
    const char *name =
        is_name_character(first) && !isdigit((unsigned char)first) ? scan_name(scanner, "") : NULL;
    bool is_applied = scan_peek(scanner) == '(';
    scanner->at = start;
    return is_applied ? name : NULL;
}

const Primitive *accept_primitive(Parser *parser)
{
    const char *name = peek_applied_name(parser->scanner);
    const Primitive *found = name ? map_find_text(&parser->primitives, name) : NULL;
    found = name && !found ? find_primitive(name) : found;
    if (found)
        scan_expect(parser->scanner, name);
    return found;
}

Variable *parse_variable(Parser *parser)
{
    Location location = scan_location(parser->scanner);
    const char *name = scan_name(parser->scanner, "a variable");
    Variable *variable = map_find_text(&parser->scope->variables, name);
    if (!variable)
        scan_fail(parser->scanner, location, "'%s' has not been declared", name);
    return variable;
}

static Expression *parse_object(Parser *parser)
{
    Location location = scan_location(parser->scanner);
    const char *name = scan_name(parser->scanner, "the name of an object");
    Object *object = map_find_text(&parser->objects, name);
    if (!object)
        scan_fail(parser->scanner, location, "'@%s' has not been declared", name);
    Expression *address = make_object(parser->scanner->arena, object);
    address->type = parse_suffix(parser->scanner, address->type);
    return address;
}

// ==== Constants ====

// NULL if none comes next.
static Expression *accept_constant(Scanner *scanner, Type implied)
{
    Location location = scan_location(scanner);
    Position start = scanner->at;
    char *end = NULL;
    double real = strtod(start.next, &end);
    if (scan_is_at_line_end(scanner) || end == start.next || is_name_character(*end) || *end == '.')
        return NULL;
    scanner->at.next = end;
    Type type = parse_suffix(scanner, implied);
    if (type.kind == TYPE_FLOAT)
        return make_float(scanner->arena, type, real);

    Position after = scanner->at;
    scanner->at = start;
    bool is_negative = scan_accept(scanner, "-");
    uint64_t magnitude = scan_number(scanner, UINT64_MAX);
    uint64_t value = is_negative ? -magnitude : magnitude;
    Expression *constant = make_integer(scanner->arena, type, value);
    if (scanner->at.next != end || constant->integer != value)
        scan_fail(scanner, location, "this constant does not fit its type");
    scanner->at = after;
    return constant;
}

// ==== Operations ====

static void parse_operand(Parser *parser, Expression *parent)
{
    Expression *operand =
        parse_expression(parser, implied_operand_type(parent, parent->operand_count));
    parent->operands[parent->operand_count++] = operand;
    if (operand->height >= parent->height)
        parent->height = operand->height + 1;
}

static Expression *parse_operands(Parser *parser, Expression model, unsigned least, unsigned most)
{
    Scanner *scanner = parser->scanner;
    Expression *node = NEW(scanner->arena, Expression);
    *node = model;
    scan_expect(scanner, "(");
    while (node->operand_count < least ||
           (node->operand_count < most && scan_peek(scanner) != ')')) {
        if (node->operand_count)
            scan_expect(scanner, ",");
        parse_operand(parser, node);
    }
    scan_expect(scanner, ")");
    return node;
}

// Takes the longest operator of the range that comes next, if any does.
static bool accept_operator(Scanner *scanner, Operator first, Operator last, Operator *found)
{
    for (size_t length = 2; length > 0; length--)
        for (*found = first; *found <= last; ++*found)
            if (strlen(operator_spelling(*found)) == length &&
                scan_accept(scanner, operator_spelling(*found)))
                return true;
    return false;
}

static Expression *parse_binary(Parser *parser)
{
    Expression *node = NEW(parser->scanner->arena, Expression);
    node->kind = EXPRESSION_BINARY;
    parse_operand(parser, node);
    if (!accept_operator(parser->scanner, OPERATOR_MULTIPLY, OPERATOR_LOGICAL_OR, &node->operation))
        scan_fail_for(parser->scanner, "an operator");
    parse_operand(parser, node);
    scan_expect(parser->scanner, ")");
    node->type = node->operands[0]->type;
    if (is_comparison(node->operation) || is_logical(node->operation))
        node->type = int_type;
    else if (node->type.kind == TYPE_POINTER && node->operation != OPERATOR_ADD)
        node->type = long_type;
    return node;
}

// A part of the variable, or a load if there is none.
static Expression *parse_access(Parser *parser, Variable *variable)
{
    Expression model = {.kind = variable ? EXPRESSION_PART : EXPRESSION_LOAD, .variable = variable};
    scan_flags(parser->scanner, place_flags, &model);
    model.type = parse_type(parser->scanner);
    return parse_operands(parser, model, 1, variable ? 1 : 2);
}

static Expression *parse_application(Parser *parser, const char *name, Type implied)
{
    Scanner *scanner = parser->scanner;
    if (scan_accept(scanner, "select")) {
        Expression *node = parse_operands(parser, (Expression){.kind = EXPRESSION_SELECT}, 3, 3);
        node->type = node->operands[1]->type;
        return node;
    }
    Expression model = {.kind = EXPRESSION_PRIMITIVE, .primitive = accept_primitive(parser)};
    if (model.primitive) {
        Expression *node = parse_operands(parser, model, 0, MAX_OPERANDS);
        node->type = parse_suffix(scanner, implied);
        return node;
    }
    if (!find_type(name, &model.type))
        scan_fail(scanner, scan_location(scanner), "'%s' is neither a type nor a primitive", name);
    model = (Expression){.kind = EXPRESSION_CONVERT, .type = parse_type(scanner)};
    return parse_operands(parser, model, 1, 1);
}

static Expression *parse_node(Parser *parser, Type implied)
{
    Scanner *scanner = parser->scanner;
    Expression *node = accept_constant(scanner, implied), model = {.kind = EXPRESSION_UNARY};
    if (node)
        return node;
    if (scan_accept(scanner, "undefined"))
        return make_undefined(scanner->arena, parse_suffix(scanner, implied));
    if (scan_accept(scanner, "@"))
        return parse_object(parser);
    if (scan_accept(scanner, "&"))
        return make_address(scanner->arena, parse_variable(parser));
    if (scan_accept(scanner, "*"))
        return parse_access(parser, NULL);
    if (scan_accept(scanner, "("))
        return parse_binary(parser);
    if (accept_operator(scanner, OPERATOR_NEGATE, OPERATOR_NOT, &model.operation)) {
        node = parse_operands(parser, model, 1, 1);
        node->type = node->operation == OPERATOR_NOT ? int_type : node->operands[0]->type;
        return node;
    }
    const char *name = peek_applied_name(scanner);
    if (name)
        return parse_application(parser, name, implied);
    if (!is_name_character(scan_peek(scanner)))
        scan_fail_for(scanner, "an expression");
    Variable *variable = parse_variable(parser);
    return scan_accept(scanner, ":") ? parse_access(parser, variable)
                                     : make_variable(scanner->arena, variable);
}

Expression *parse_expression(Parser *parser, Type implied)
{
    if (++parser->depth > MAX_DEPTH)
        scan_fail(parser->scanner, scan_location(parser->scanner), "this expression is too deep");
    Expression *expression = parse_node(parser, implied);
    parser->depth--;
    return expression;
}
