// The functions that the device has its own version of: OpenCL's, the primitives, the device
// library's, and the compiler builtins that need no code.
#include "frontend/lifter.h"

#include <string.h>

// By their names for double. OpenCL overloads each for float, where C appends an `f`.
static const char *const math_functions[] = {
    "acos",  "acosh", "asin", "asinh", "atan",   "atan2",     "atanh",    "cbrt",     "ceil",
    "cos",   "cosh",  "erf",  "erfc",  "exp",    "exp10",     "exp2",     "expm1",    "fabs",
    "fdim",  "floor", "fma",  "fmax",  "fmin",   "fmod",      "hypot",    "ldexp",    "log",
    "log10", "log1p", "log2", "logb",  "pow",    "remainder", "rint",     "round",    "sin",
    "sinh",  "sqrt",  "tan",  "tanh",  "tgamma", "trunc",     "copysign", "nextafter"};

// In runtime/kernel/bits.cl, for 32 bits and for 64.
static const char *const bit_functions[] = {"popcount", "clz", "ctz", "ffs", "parity", "clrsb"};

// What follows `stem` in `name`, or NULL if that does not start so.
static const char *after_prefix(const char *name, const char *stem)
{
    return strncmp(name, stem, strlen(stem)) == 0 ? name + strlen(stem) : NULL;
}

static const char *plain_name(const char *name)
{
    const char *rest = after_prefix(name, "__builtin_");
    return rest ? rest : name;
}

static const char *kernel_function(Arena *arena, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(math_functions); i++) {
        const char *suffix = after_prefix(name, math_functions[i]);
        if (suffix && (!*suffix || strcmp(suffix, "f") == 0))
            return math_functions[i];
    }
    for (size_t i = 0; i < COUNT_OF(bit_functions); i++) {
        const char *suffix = after_prefix(name, bit_functions[i]);
        if (suffix && (!*suffix || strcmp(suffix, "l") == 0 || strcmp(suffix, "ll") == 0))
            return arena_format(arena, "clunk_%s_%d", bit_functions[i], *suffix ? 64 : 32);
    }
    const char *width = after_prefix(name, "bswap");
    if (width && (!strcmp(width, "16") || !strcmp(width, "32") || !strcmp(width, "64")))
        return arena_format(arena, "clunk_swap_bytes_%s", width);
    return NULL;
}

// How the device runs a function: at most one of the two is set.
typedef struct {
    const Primitive *primitive;
    Function *library;
} Builtin;

static Builtin find_builtin(Lifter *lifter, const char *name)
{
    if (after_prefix(name, "__clunk_"))
        return (Builtin){.primitive = find_primitive(name + 2)};
    const char *kernel_name = kernel_function(lifter->arena, plain_name(name));
    if (kernel_name) {
        Primitive *pure = NEW(lifter->arena, Primitive);
        *pure = (Primitive){.name = kernel_name, .kind = PRIMITIVE_PURE};
        return (Builtin){.primitive = pure};
    }
    const char *library_name = arena_format(lifter->arena, "__clunk_c_%s", plain_name(name));
    return (Builtin){.library = function_named(lifter, library_name)};
}

// Returns false if the arguments do not suit it.
static bool build_builtin(Builder *builder, Builtin builtin, Type type, ExpressionList arguments,
                          Expression **result)
{
    if (builtin.primitive) {
        if (builtin.primitive->kind != PRIMITIVE_ACTION && arguments.count > MAX_OPERANDS)
            return false;
        *result = build_primitive(builder, builtin.primitive, type, arguments);
        return true;
    }
    if (!fit_arguments(builder->arena, builtin.library, &arguments))
        return false;
    *result = build_call(builder, builtin.library, arguments);
    return true;
}

static bool is_constant_builtin(const char *name)
{
    return after_prefix(name, "__builtin_inf") || after_prefix(name, "__builtin_nan") ||
           after_prefix(name, "__builtin_huge_val");
}

static bool lift_special_form(Body *body, CXCursor call, const char *name, Value *result)
{
    CXCursor none = clang_getNullCursor();
    double constant = 0;
    if (is_constant_builtin(name) && result->type->kind == C_NUMBER &&
        evaluate_float(call, &constant))
        result->expression = make_float(body->arena, result->type->ir, constant);
    else if (strcmp(name, "__builtin_constant_p") == 0)
        result->expression = make_zero(body->arena, int_type);
    else if (after_prefix(name, "__builtin_expect") ||
             strcmp(name, "__builtin_assume_aligned") == 0)
        result->expression = lift_arguments(body, call, none).items[0];
    else if (strcmp(name, "__builtin_prefetch") == 0)
        lift_arguments(body, call, none);
    else if (strcmp(name, "__builtin_unreachable") == 0)
        build_primitive(&body->builder, primitive(PRIMITIVE_UNREACHABLE), void_type, NO_ARGUMENTS);
    else if (strcmp(plain_name(name), "alloca") == 0 && clang_Cursor_getNumArguments(call) == 1)
        result->expression = lift_alloca(body, lift_arguments(body, call, none).items[0]);
    else
        return false;
    return true;
}

bool lift_builtin(Body *body, CXCursor call, const char *name, bool is_used, Value *result)
{
    (void)is_used;
    if (lift_special_form(body, call, name, result))
        return true;
    Builtin builtin = find_builtin(body->lifter, name);
    if (!builtin.primitive && !builtin.library)
        return false;
    ExpressionList arguments = lift_arguments(body, call, clang_getNullCursor());
    if (!build_builtin(&body->builder, builtin, result->type->ir, arguments, &result->expression))
        *result = unsupported(body, call, "these arguments do not suit '%s'", name);
    return true;
}

void define_builtin(Lifter *lifter, Function *function)
{
    Builtin builtin = find_builtin(lifter, function->name);
    if ((!builtin.primitive && !builtin.library) || function->parameters.count == 0)
        return;
    Builder builder = start_building(lifter->arena, function);
    ExpressionList arguments = {0};
    FOR_EACH (parameter, function->parameters)
        LIST_PUSH(lifter->arena, arguments, make_variable(lifter->arena, parameter));
    Expression *result = NULL;
    if (build_builtin(&builder, builtin, function->result, arguments, &result)) {
        function->kind = FUNCTION_LIBRARY;
        function->obstacle = (Obstacle){0};
    }
    build_return(&builder, result ? make_convert(lifter->arena, function->result, result) : NULL);
}
