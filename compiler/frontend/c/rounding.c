// A call of libm is folded only where the host gets the same bits whether its compiler folds it or
// not, or where that compiler is sure to.
#include "frontend/c/rounding.h"

#include "ir/walk.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <math.h>
#include <string.h>

typedef struct {
    Arena *arena;
    HostArithmetic host;
} Folder;

// The value of arithmetic on float constants, or NaN for anything else.
static double constant_value(const Expression *expression)
{
    if (expression->type.kind != TYPE_FLOAT)
        return NAN;
    if (expression->kind == EXPRESSION_FLOAT)
        return expression->real;
    double a = expression->operand_count > 0 ? constant_value(expression->operands[0]) : NAN;
    if (isnan(a))
        return NAN;
    double value = expression->kind == EXPRESSION_CONVERT ? a : NAN;
    if (expression->kind == EXPRESSION_UNARY && expression->operation == OPERATOR_NEGATE)
        value = -a;
    if (expression->kind == EXPRESSION_PRIMITIVE &&
        strcmp(expression->primitive->name, "sqrt") == 0)
        value = sqrt(a);
    if (expression->kind == EXPRESSION_BINARY) {
        double b = constant_value(expression->operands[1]);
        Operator operation = expression->operation;
        value = operation == OPERATOR_ADD        ? a + b
                : operation == OPERATOR_SUBTRACT ? a - b
                : operation == OPERATOR_MULTIPLY ? a * b
                                                 : a / b;
    }
    // A double has enough bits for these operations that rounding it again is harmless.
    return expression->type.size == 4 ? (float)value : value;
}

// Calls the C library's function of that name, in the precision that the suffix gives.
static long double call_libm(Arena *arena, const Expression *call, const char *suffix,
                             const double *x)
{
    static void *libm;
    if (!libm)
        libm = dlopen(LIBM_SO, RTLD_LAZY);
    void *function = dlsym(libm, arena_format(arena, "%s%s", call->primitive->name, suffix));
    if (!function)
        return NAN;
#define CALL(Real) \
    (call->operand_count == 1 \
         ? (__extension__(Real(*)(Real)) function)((Real)x[0]) \
         : (__extension__(Real(*)(Real, Real)) function)((Real)x[0], (Real)x[1]))
    return *suffix == 'l' ? CALL(long double) : *suffix == 'f' ? CALL(float) : CALL(double);
#undef CALL
}

// gcc rounds a call on constants correctly, while clang and unfolded calls give the library's
// result. NULL unless those are surely the same.
static Expression *fold_constant_call(Arena *arena, const Expression *call)
{
    double arguments[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < call->operand_count; i++)
        if (isnan(arguments[i] = constant_value(call->operands[i])))
            return NULL;
    bool is_single = call->type.size == 4;
    long double result = call_libm(arena, call, is_single ? "f" : "", arguments),
                precise = call_libm(arena, call, "l", arguments);
    for (int side = -1; side <= 1; side += 2) {
        long double bound = precise + side * precise * 0x1p-61L;
        if ((is_single ? (float)bound : (double)bound) != result)
            return NULL;
    }
    // Other results set errno, and lgamma sets signgam.
    bool is_plain = is_single ? isnormal((float)result) : isnormal((double)result);
    return (is_plain || precise == 0) && strcmp(call->primitive->name, "lgamma") != 0
               ? make_float(arena, call->type, (double)result)
               : NULL;
}

static Expression *fold_power(const Folder *folder, const Expression *call)
{
    Arena *arena = folder->arena;
    Expression *base = call->operands[0], *one = make_float(arena, call->type, 1);
    double exponent = constant_value(call->operands[1]);
    if (exponent == 1)
        return base;
    if (exponent == 0 || constant_value(base) == 1)
        return one;
    // The library's own results for these are not always correctly rounded.
    if (exponent == 2 && folder->host.folds_powers)
        return make_binary(arena, OPERATOR_MULTIPLY, base, base);
    if (exponent == -1 && folder->host.folds_powers)
        return make_binary(arena, OPERATOR_DIVIDE, one, base);
    return NULL;
}

static Expression *fold_call(Expression *call, void *context)
{
    const Folder *folder = context;
    if (call->kind != EXPRESSION_PRIMITIVE || !(call->primitive->effects & EFFECT_APPROXIMATES) ||
        find_in_expression(call, is_volatile_load, NULL))
        return call;
    Expression *folded = fold_constant_call(folder->arena, call);
    if (!folded && call->operand_count == 2 && strcmp(call->primitive->name, "pow") == 0)
        folded = fold_power(folder, call);
    return folded ? folded : call;
}

static bool is_float(const Expression *expression, const void *unused)
{
    (void)unused;
    return expression->type.kind == TYPE_FLOAT;
}

// A division by a constant may become one.
static bool may_be_product(const Expression *expression, const void *unused)
{
    return is_float(expression, unused) && expression->kind == EXPRESSION_BINARY &&
           (expression->operation == OPERATOR_MULTIPLY ||
            (expression->operation == OPERATOR_DIVIDE &&
             !isnan(constant_value(expression->operands[1]))));
}

static bool multiplies(Arena *arena, const Function *function)
{
    InstructionList instructions = all_instructions(arena, function);
    FOR_EACH (instruction, instructions)
        if (instruction->callee && strstr(instruction->callee->name, "complex_product"))
            return true;
    return find_in_function(function, may_be_product, NULL);
}

static bool is_never_minus_zero(const Expression *value)
{
    Expression *const *operands = value->operands;
    if (value->kind == EXPRESSION_CONVERT)
        return operands[0]->type.kind != TYPE_FLOAT || is_never_minus_zero(operands[0]);
    if (value->kind == EXPRESSION_SELECT)
        return is_never_minus_zero(operands[1]) && is_never_minus_zero(operands[2]);
    return value->kind == EXPRESSION_FLOAT ||
           (value->kind == EXPRESSION_PRIMITIVE && strcmp(value->primitive->name, "fabs") == 0);
}

static bool may_become_negation(const Expression *expression, const void *unused)
{
    return is_float(expression, unused) && expression->kind == EXPRESSION_BINARY &&
           expression->operation == OPERATOR_SUBTRACT &&
           constant_value(expression->operands[0]) == 0 &&
           isnan(constant_value(expression->operands[1])) &&
           is_never_minus_zero(expression->operands[1]);
}

void match_host_rounding(Arena *arena, HostArithmetic host, Function *function)
{
    FOR_EACH (block, function->blocks)
        rewrite_block(arena, block, fold_call, &(Folder){arena, host});
    const char *reason = NULL;
    if (host.loosened_by && find_in_function(function, is_float, NULL))
        reason = arena_format(arena,
                              "'%s' lets the host compiler round this otherwise than a device does",
                              host.loosened_by);
    else if (host.fuses && multiplies(arena, function))
        reason = "the host compiler may fuse this code's products and sums, as a device does not; "
                 "compile it with -ffp-contract=off";
    else if (host.negates_zero && find_in_function(function, may_become_negation, NULL))
        reason = "gcc may get -0 where this code subtracts from 0.0, as a device does not; negate "
                 "the operand instead";
    if (reason && !function->obstacle.reason)
        function->obstacle = (Obstacle){.reason = reason, .location = function->location};
}
