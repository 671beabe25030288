// Note [Folded calls]
//
// gcc folds `cbrt(3375.0)` to 15 and `pow(x, 2.0)` to `x * x`, where the C library gets other last
// bits. So a result depends on whether a constant reaches the call, which it may in the elision,
// and in an unforked spawn, but not through a closure or a fork. Each argument of such a call is
// therefore made one of these, in the elision and in parallel code alike:
//
// - *Direct*. It comes from literals by way of variables and calls that Cilk does not touch, so the
//   host compiler knows as much of it either way. A variable that is always one constant counts
//   too, wherever it comes from, and is replaced by that constant.
// - *Hidden*, if it is not direct. It is multiplied by a 1 that the host compiler cannot see.
//
// A direct argument may depend on a plain function's parameter. What is passed for that parameter
// is then treated like an argument of the call itself.
#include "frontend/host/value_sources.h"
#include "source/lexer.h"
#include "support/address_set.h"

typedef struct {
    Arena *arena;
    const Syntax *syntax;
    ValueSources sources;
    const Function **outlines; // By token, the innermost loop, body, block or inlet, or NULL.
    CursorList arguments;      // To be settled.
    AddressSet parameters;     // Whose arguments are among them.
    Map enclosed;              // A set of ranges of tokens.
} Settler;

// What it takes for one argument to be direct.
typedef struct {
    Settler *settler;
    AddressSet seen;
    CursorList constants;
    CursorList parameters;
} Trace;

static const Function *outline_at(const Settler *settler, CXCursor cursor)
{
    return settler->outlines[name_token(settler->syntax, cursor)];
}

// Whether the host compiler has the same view of its calls in the elision and in parallel code.
static bool is_plain_function(Settler *settler, CXCursor definition)
{
    if (definition.kind != CXCursor_FunctionDecl)
        return false;
    const ValueSource *source = source_of(&settler->sources, definition);
    TokenRange tokens = tokens_of(settler->syntax, definition);
    for (size_t token = tokens.first; token <= tokens.last; token++)
        if (settler->syntax->marked.keywords[token])
            return false;
    return !source->is_spawned && !source->escapes;
}

static bool is_direct(Trace *trace, CXCursor expression);

// Those of a parameter are settled in their turn.
static bool has_direct_values(Trace *trace, CXCursor declaration)
{
    Settler *settler = trace->settler;
    const ValueSource *source = source_of(&settler->sources, declaration);
    if (address_set_has(&trace->seen, source))
        return true;
    address_set_add(settler->arena, &trace->seen, source);
    if (declaration.kind == CXCursor_ParmDecl) {
        LIST_PUSH(settler->arena, trace->parameters, declaration);
        return true;
    }
    FOR_EACH (value, source->values)
        if (outline_at(settler, value) != outline_at(settler, declaration) ||
            !is_direct(trace, value))
            return false;
    return true;
}

static bool take_constant(Trace *trace, CXCursor expression)
{
    if (!spell_constant(&trace->settler->sources, expression))
        return false;
    LIST_PUSH(trace->settler->arena, trace->constants, expression);
    return true;
}

static bool is_global_constant(CXCursor variable)
{
    return is_constant_variable(variable) &&
           clang_getCursorLinkage(variable) != CXLinkage_NoLinkage;
}

// Whether it names a variable that no closure or fork has brought there.
static bool is_own_variable(Settler *settler, CXCursor name)
{
    name = skip_parentheses(settler->syntax, name);
    CXCursor variable = clang_getCursorReferenced(name);
    if (name.kind != CXCursor_DeclRefExpr || source_of(&settler->sources, variable)->escapes)
        return false;
    if (variable.kind == CXCursor_ParmDecl)
        return is_plain_function(settler, clang_getCursorSemanticParent(variable));
    return outline_at(settler, variable) == outline_at(settler, name) &&
           (clang_Cursor_hasVarDeclGlobalStorage(variable) == 0 || is_constant_variable(variable));
}

static bool is_direct_name(Trace *trace, CXCursor name)
{
    CXCursor variable = clang_getCursorReferenced(name);
    if (variable.kind == CXCursor_EnumConstantDecl || is_global_constant(variable))
        return true;
    return is_own_variable(trace->settler, name) ? has_direct_values(trace, variable)
                                                 : take_constant(trace, name);
}

static bool is_part_of_global_constant(Trace *trace, CXCursor place)
{
    const Syntax *syntax = trace->settler->syntax;
    while (place.kind == CXCursor_MemberRefExpr || place.kind == CXCursor_ArraySubscriptExpr) {
        if (place.kind == CXCursor_ArraySubscriptExpr &&
            !is_direct(trace, last_child(syntax, place)))
            return false;
        place = whole_of(syntax, place);
    }
    return place.kind == CXCursor_DeclRefExpr &&
           is_global_constant(clang_getCursorReferenced(place));
}

static bool calls_inexact_function(Settler *settler, CXCursor call)
{
    CXCursor callee = direct_callee(&settler->sources.body, call);
    return is_inexact_function(settler->arena, spelling_of(settler->syntax, callee)) &&
           clang_Cursor_isNull(users_definition(settler->syntax, callee));
}

static bool is_direct_call(Trace *trace, CXCursor call)
{
    Settler *settler = trace->settler;
    CXCursor callee = direct_callee(&settler->sources.body, call);
    if (clang_Cursor_isNull(callee) || is_spawned_call(settler->syntax, call))
        return false;
    CXCursor definition = users_definition(settler->syntax, callee);
    if (!clang_Cursor_isNull(definition))
        return is_plain_function(settler, definition) && has_direct_values(trace, definition);
    if (calls_inexact_function(settler, call))
        return true; // Its arguments are settled in their turn.
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++)
        if (!is_direct(trace, clang_Cursor_getArgument(call, (unsigned)i)))
            return false;
    return true;
}

static bool has_direct_operands(Trace *trace, CXCursor operation)
{
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(operation);
    if (kind == CXUnaryOperator_Deref || kind == CXUnaryOperator_AddrOf)
        return false;
    CursorList operands = children_of(trace->settler->syntax, operation);
    uint64_t choice;
    if (operation.kind == CXCursor_ConditionalOperator &&
        evaluate_integer(operands.items[0], &choice))
        return is_direct(trace, operands.items[0]) &&
               is_direct(trace, operands.items[choice ? 1 : 2]);
    FOR_EACH (operand, operands) {
        bool is_target =
            operand_index == 0 && (is_assignment(operation) || is_increment(operation));
        if ((is_target && !is_own_variable(trace->settler, operand)) || !is_direct(trace, operand))
            return false;
    }
    return true;
}

// As `0 && x` can. A kernel may fold it too, so it must not be hidden.
static bool can_be_evaluated(CXCursor expression)
{
    uint64_t integer;
    double real;
    return clang_isExpression(expression.kind) &&
           (evaluate_integer(expression, &integer) || evaluate_float(expression, &real));
}

static bool is_direct(Trace *trace, CXCursor expression)
{
    const Syntax *syntax = trace->settler->syntax;
    expression = skip_wrappers(syntax, expression);
    switch (expression.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_ImaginaryLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_StringLiteral:
    case CXCursor_UnaryExpr:
        return true;
    case CXCursor_DeclRefExpr:
        return is_direct_name(trace, expression);
    case CXCursor_MemberRefExpr:
    case CXCursor_ArraySubscriptExpr:
        return is_part_of_global_constant(trace, expression) || take_constant(trace, expression);
    case CXCursor_CallExpr:
        return is_direct_call(trace, expression);
    case CXCursor_CStyleCastExpr:
        return is_direct(trace, last_child(syntax, expression));
    case CXCursor_UnaryOperator:
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
    case CXCursor_ConditionalOperator:
        return has_direct_operands(trace, expression) || can_be_evaluated(expression);
    case CXCursor_StmtExpr:
        return is_direct(trace, last_child(syntax, last_child(syntax, expression)));
    default:
        return can_be_evaluated(expression);
    }
}

// ==== Edits ====

// The host compiler may see other text there.
static bool is_disputed(const TokenStream *stream, TokenRange tokens)
{
    FOR_EACH (dispute, stream->disputes)
        if (dispute.reach != REACHES_CODE ||
            (dispute.tokens.start <= tokens.last && tokens.first < dispute.tokens.end))
            return true;
    return false;
}

static void enclose(Settler *settler, CXCursor expression, const char *before, const char *after)
{
    const MarkedTokens *marked = &settler->syntax->marked;
    TokenRange tokens = tokens_of(settler->syntax, expression);
    // parser_text.c repeats some expressions within a token.
    if (token_is(marked, tokens.last, "_Generic") || is_disputed(marked->stream, tokens) ||
        map_find(&settler->enclosed, &tokens, sizeof tokens))
        return;
    map_set(settler->arena, &settler->enclosed, &tokens, sizeof tokens, settler);
    LIST_PUSH(settler->arena, settler->sources.body.lifter->program->math_arguments,
              (Enclosure){tokens, before, after});
}

static bool is_real_or_complex(CXCursor expression)
{
    enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(expression)).kind;
    return kind == CXType_Float || kind == CXType_Double || kind == CXType_LongDouble ||
           kind == CXType_Complex;
}

static bool is_number(CXCursor expression)
{
    return is_real_or_complex(expression) || spell_arithmetic_type(clang_getCursorType(expression));
}

// The edit goes inside any casts, which a macro of <tgmath.h> may have put round the user's text.
static void hide(Settler *settler, CXCursor argument)
{
    const Syntax *syntax = settler->syntax;
    argument = skip_wrappers(syntax, argument);
    while (argument.kind == CXCursor_CStyleCastExpr && is_number(last_child(syntax, argument)))
        argument = skip_wrappers(syntax, last_child(syntax, argument));
    const char *type = spell_arithmetic_type(clang_getCursorType(argument));
    if (is_real_or_complex(argument))
        enclose(settler, argument, "((", ") * clunk_one)");
    else if (type)
        enclose(settler, argument, arena_format(settler->arena, "(%s)((", type), ") ^ !clunk_one)");
}

static void settle(Settler *settler, CXCursor argument)
{
    Arena *arena = settler->arena;
    Trace trace = {.settler = settler};
    if (!is_direct(&trace, argument)) {
        hide(settler, argument);
        return;
    }
    FOR_EACH (constant, trace.constants)
        enclose(settler, constant, "((void)",
                arena_format(arena, ", %s)", spell_constant(&settler->sources, constant)));
    FOR_EACH (parameter, trace.parameters) {
        const ValueSource *source = source_of(&settler->sources, parameter);
        if (address_set_has(&settler->parameters, source))
            continue;
        address_set_add(arena, &settler->parameters, source);
        FOR_EACH (value, source->values)
            LIST_PUSH(arena, settler->arguments, value);
    }
}

// ==== The file ====

static bool mentions_inexact_function(const Syntax *syntax)
{
    FOR_EACH (token, syntax->marked.stream->tokens)
        if (token.kind == TOKEN_IDENTIFIER && !token.in_system_header &&
            is_inexact_function(syntax->arena, token.text))
            return true;
    return false;
}

// Inner ones come later in the program's list.
static const Function **find_outlines(const Lifter *lifter)
{
    const Function **outlines =
        NEW_ARRAY(lifter->arena, const Function *, lifter->syntax->marked.tokens.count);
    FOR_EACH (function, lifter->program->functions)
        if (function->parent && function->file == lifter->file)
            for (size_t token = function->tokens.first; token <= function->tokens.last; token++)
                outlines[token] = function;
    return outlines;
}

void settle_math_arguments(Lifter *lifter)
{
    const Syntax *syntax = lifter->syntax;
    if (!mentions_inexact_function(syntax))
        return;
    Settler settler = {lifter->arena, syntax, find_value_sources(lifter),
                       .outlines = find_outlines(lifter)};
    FOR_EACH (call, settler.sources.calls) {
        if (!calls_inexact_function(&settler, call))
            continue;
        for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
            CXCursor argument = clang_Cursor_getArgument(call, (unsigned)i);
            if (is_spawned_call(syntax, call))
                hide(&settler, argument);
            else
                LIST_PUSH(settler.arena, settler.arguments, argument);
        }
    }
    FOR_EACH (argument, settler.arguments)
        settle(&settler, argument);
}
