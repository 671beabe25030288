// Spares a flat loop most of its address checks. A correct program stays within the object that a
// pointer is into, and objects are copied whole. So where an address is a parameter plus offsets,
// it is enough to check that parameter once, before the loop.
#include "ir/walk.h"
#include "lower/flat_builder.h"

enum { MAX_PROOF_STEPS = 200 };

// That a variable is a multiple of `alignment` and, if a pointer, valid.
typedef struct {
    const Variable *variable;
    unsigned alignment;
} Claim;

typedef struct {
    Definitions definitions;
    Function *function;
    ExpressionList *values;
    LIST(Claim) claims; // Of the proof so far: assumed of parameters, or being shown of others.
    int steps_left;
    unsigned *alignments;
} Trust;

static bool prove(Trust *pass, const Expression *value, unsigned alignment);

// By induction over its assignments.
static bool prove_variable(Trust *pass, const Expression *value, unsigned alignment)
{
    FOR_EACH (claim, pass->claims)
        if (claim.variable == value->variable && claim.alignment >= alignment)
            return true;
    LIST_PUSH(pass->definitions.arena, pass->claims, (Claim){value->variable, alignment});
    const Definition *definition = &pass->definitions.of[value->variable->index];
    FOR_EACH (write, definition->writes)
        if (write->kind != INSTRUCTION_ASSIGN || write->target->kind != EXPRESSION_VARIABLE ||
            !prove(pass, write->arguments.items[0], alignment))
            return false;
    return !definition->escapes;
}

static bool prove_product(Trust *pass, Expression *const *factors, unsigned alignment)
{
    for (int i = 0; i < 2; i++)
        if (factors[i]->kind == EXPRESSION_INTEGER) {
            for (uint64_t known = factors[i]->integer; alignment > 1 && known % 2 == 0; known /= 2)
                alignment /= 2;
            return prove(pass, factors[!i], alignment);
        }
    // The size of a variable-length array's row is on the right.
    size_t claim_count = pass->claims.count;
    if (prove(pass, factors[1], alignment))
        return true;
    pass->claims.count = claim_count;
    return prove(pass, factors[0], alignment);
}

static bool prove(Trust *pass, const Expression *value, unsigned alignment)
{
    bool is_integer = value->type.kind == TYPE_INTEGER;
    if (is_integer && alignment == 1)
        return true;
    if (--pass->steps_left < 0)
        return false;
    Expression *const *operands = value->operands;
    switch (value->kind) {
    case EXPRESSION_INTEGER:
        return is_integer && (value->integer & (alignment - 1)) == 0;
    case EXPRESSION_VARIABLE:
        return prove_variable(pass, value, alignment);
    case EXPRESSION_CONVERT:
        return is_integer && operands[0]->type.kind == TYPE_INTEGER &&
               prove(pass, operands[0], alignment);
    case EXPRESSION_UNARY:
        return value->operation == OPERATOR_NEGATE && prove(pass, operands[0], alignment);
    case EXPRESSION_SELECT:
        return prove(pass, operands[1], alignment) && prove(pass, operands[2], alignment);
    case EXPRESSION_BINARY:
        if (value->operation == OPERATOR_MULTIPLY)
            return prove_product(pass, operands, alignment);
        return (value->operation == OPERATOR_ADD || value->operation == OPERATOR_SUBTRACT) &&
               prove(pass, operands[0], alignment) && prove(pass, operands[1], alignment);
    default:
        return false;
    }
}

static bool is_ordinary_load(const Expression *expression)
{
    return expression->kind == EXPRESSION_LOAD && !expression->is_unaligned &&
           !expression->is_volatile && expression->access == ACCESS_PLAIN;
}

static Expression *with_access(Arena *arena, const Expression *load, Access access)
{
    Expression model = *load;
    model.access = access;
    return make_load_like(arena, &model, load->operands[0]);
}

static Expression *vouch(Expression *expression, void *context)
{
    Trust *pass = context;
    pass->claims.count = 0;
    pass->steps_left = MAX_PROOF_STEPS;
    if (!is_ordinary_load(expression) ||
        !prove(pass, expression->operands[0], expression->type.alignment))
        return expression;
    FOR_EACH (claim, pass->claims)
        FOR_EACH (parameter, pass->function->parameters)
            if (parameter == claim.variable && claim.alignment > pass->alignments[parameter_index])
                pass->alignments[parameter_index] = claim.alignment;
    return with_access(pass->definitions.arena, expression, ACCESS_VOUCHED);
}

static Expression *pass_object(Expression *expression, void *context)
{
    Trust *pass = context;
    Arena *arena = pass->definitions.arena;
    if (expression->kind != EXPRESSION_OBJECT || expression->type.kind != TYPE_POINTER)
        return expression;
    FOR_EACH (value, *pass->values)
        if (same_expression(value, expression))
            return make_variable(arena, pass->function->parameters.items[value_index]);
    LIST_PUSH(arena, *pass->values, expression);
    const Object *object = expression->object;
    const char *name = object->kind == OBJECT_STRING ? "string" : object->name;
    return make_variable(arena, add_parameter(arena, pass->function, name, pointer_type));
}

unsigned *vouch_for_accesses(Arena *arena, Function *function, ExpressionList *values)
{
    Trust pass = {.definitions = {.arena = arena}, .function = function, .values = values};
    FOR_EACH (block, function->blocks)
        rewrite_block(arena, block, pass_object, &pass);
    pass.definitions = find_definitions(arena, function);
    pass.alignments = NEW_ARRAY(arena, unsigned, function->parameters.count);
    FOR_EACH (block, function->blocks)
        rewrite_block(arena, block, vouch, &pass);
    return pass.alignments;
}

static Expression *index_access(Expression *expression, void *arena)
{
    if (!is_ordinary_load(expression))
        return expression;
    const Expression *address = expression->operands[0];
    bool varies =
        address->kind == EXPRESSION_BINARY && address->operands[1]->kind != EXPRESSION_INTEGER;
    return varies ? with_access(arena, expression, ACCESS_INDEXED) : expression;
}

void index_accesses(Arena *arena, Function *function)
{
    FOR_EACH (block, function->blocks)
        rewrite_block(arena, block, index_access, arena);
}
