// Describes a function's statements as passages (see ir/passage.h). This works on the syntax and
// not on the IR, since it must also be right about code that a device cannot run.
#include "frontend/lifter.h"
#include "ir/passage.h"

#include <string.h>

typedef struct {
    Body *body;
    Syntax *syntax;
    Passage *passage;
    CXCursor root; // The passage's expression.
} Survey;

static const Referent near = {.kind = REFERENT_NEAR}, unknown = {.kind = REFERENT_UNKNOWN};

static CKind kind_of(const Survey *survey, CXCursor cursor)
{
    return type_of(survey->body, cursor)->kind;
}

static bool is_address(const Survey *survey, CXCursor cursor)
{
    return kind_of(survey, cursor) == C_POINTER || kind_of(survey, cursor) == C_ARRAY;
}

// If `a` is a parameter declared as an array, libclang gives that type to `*&a` too.
static bool is_array(const Survey *survey, CXCursor cursor)
{
    CursorList operands = children_of(survey->syntax, cursor);
    if (cursor.kind == CXCursor_ArraySubscriptExpr || cursor.kind == CXCursor_UnaryOperator)
        FOR_EACH (operand, operands)
            if (is_address(survey, operand))
                return type_of(survey->body, operand)->element->kind == C_ARRAY;
    return kind_of(survey, cursor) == C_ARRAY;
}

static bool is_true_array(const Survey *survey, CXCursor cursor)
{
    cursor = skip_wrappers(survey->syntax, cursor);
    return is_place_syntax(cursor) && clang_getCursorReferenced(cursor).kind != CXCursor_ParmDecl &&
           is_array(survey, cursor);
}

static Referent named(const Survey *survey, CXCursor declaration, bool is_pointee)
{
    Referent referent = {.kind = is_pointee ? REFERENT_POINTEE : REFERENT_VARIABLE,
                         .variable = describe_variable(survey->body, declaration)};
    CXCursor owner = clang_getCursorSemanticParent(declaration);
    // It may get another name; see thread_locals.c.
    if (owner.kind == CXCursor_FunctionDecl && clang_getCursorTLSKind(declaration) != CXTLS_None)
        referent.kind = REFERENT_UNKNOWN;
    return referent;
}

static Referent variable_referent(const Survey *survey, CXCursor declaration)
{
    if (declaration.kind != CXCursor_VarDecl || !clang_Cursor_hasVarDeclGlobalStorage(declaration))
        return near;
    uint64_t size = object_size(type_of(survey->body, declaration));
    bool is_small = size > 0 && size < SMALL_OBJECT_BYTES;
    return is_small && clang_getCursorTLSKind(declaration) == CXTLS_None
               ? near
               : named(survey, declaration, false);
}

static Referent pointee_of(const Survey *survey, CXCursor pointer);

static uint64_t element_size(const Survey *survey, CXCursor pointer)
{
    return object_size(type_of(survey->body, pointer)->element);
}

// Of a subscript or of pointer arithmetic. That on an array stays within it.
static Referent pointee_of_operands(const Survey *survey, CXCursor cursor)
{
    CursorList operands = children_of(survey->syntax, cursor);
    FOR_EACH (operand, operands) {
        if (!is_address(survey, operand) || operands.count != 2)
            continue;
        Referent referent = pointee_of(survey, operand);
        if (referent.kind != REFERENT_POINTEE || is_true_array(survey, operand))
            return referent;
        uint64_t size = element_size(survey, operand);
        bool subtracts = clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Sub;
        Offset distance =
            scale_offset(describe_offset(survey->body, operands.items[!operand_index]),
                         subtracts ? -size : size);
        distance.is_unknown |= size == 0;
        referent.start = add_offsets(referent.start, distance);
        referent.end = add_offsets(referent.end, distance);
        return referent;
    }
    return unknown;
}

// With all of the element that the pointer points at.
static Referent whole_element(const Survey *survey, CXCursor pointer, Referent referent)
{
    if (!is_true_array(survey, pointer))
        referent.end.constant += element_size(survey, pointer);
    return referent;
}

static Referent referent_of(const Survey *survey, CXCursor place)
{
    place = skip_wrappers(survey->syntax, place);
    CXCursor operand = last_child(survey->syntax, place);
    if (place.kind == CXCursor_DeclRefExpr)
        return variable_referent(survey, clang_getCursorReferenced(place));
    if (place.kind == CXCursor_ArraySubscriptExpr) {
        CXCursor first = children_of(survey->syntax, place).items[0];
        return whole_element(survey, is_address(survey, first) ? first : operand,
                             pointee_of_operands(survey, place));
    }
    if (place.kind == CXCursor_StringLiteral || place.kind == CXCursor_CompoundLiteralExpr)
        return near;
    if (!is_place_syntax(place) || clang_Cursor_isNull(operand))
        return unknown;
    return is_address(survey, operand) ? whole_element(survey, operand, pointee_of(survey, operand))
                                       : referent_of(survey, operand);
}

static Referent pointee_of(const Survey *survey, CXCursor pointer)
{
    pointer = skip_wrappers(survey->syntax, pointer);
    CXCursor operand = last_child(survey->syntax, pointer);
    CXCursor declaration = clang_getCursorReferenced(pointer);
    enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(pointer);
    bool is_name = pointer.kind == CXCursor_DeclRefExpr;
    uint64_t value = 0;
    // libclang gives a parameter the array type that it was declared with.
    if (is_name && (declaration.kind == CXCursor_ParmDecl || kind_of(survey, pointer) == C_POINTER))
        return is_address(survey, pointer) ? named(survey, declaration, true) : unknown;
    if (pointer.kind == CXCursor_CStyleCastExpr)
        return pointee_of(survey, operand);
    if (binary == CXBinaryOperator_Add || binary == CXBinaryOperator_Sub)
        return pointee_of_operands(survey, pointer);
    if (clang_getCursorUnaryOperatorKind(pointer) == CXUnaryOperator_AddrOf)
        return referent_of(survey, operand);
    if (is_array(survey, pointer))
        return referent_of(survey, pointer);
    bool is_null = pointer.kind == CXCursor_IntegerLiteral && evaluate_integer(pointer, &value);
    return is_null && value == 0 ? near : unknown;
}

static void touch(Survey *survey, CXCursor use, Referent referent)
{
    referent.token = tokens_of(survey->syntax, use).last;
    if (referent.kind != REFERENT_NEAR)
        LIST_PUSH(survey->body->arena, survey->passage->touches, referent);
}

static void survey_value(Survey *survey, CXCursor cursor);

static void survey_operands(Survey *survey, CXCursor cursor)
{
    CursorList operands = children_of(survey->syntax, cursor);
    FOR_EACH (operand, operands)
        survey_value(survey, operand);
}

// What it takes to find the place, without accessing it.
static void survey_address(Survey *survey, CXCursor place)
{
    place = skip_parentheses(survey->syntax, place);
    CXCursor operand = last_child(survey->syntax, place);
    survey->passage->makes_object |=
        place.kind == CXCursor_CompoundLiteralExpr && clang_isExpression(survey->root.kind);
    if (!is_place_syntax(place))
        survey_value(survey, place);
    else if (place.kind == CXCursor_MemberRefExpr && !clang_Cursor_isNull(operand) &&
             !is_address(survey, operand))
        survey_address(survey, operand);
    else
        survey_operands(survey, place);
}

// Those that drivers use between jobs, and that touch only what their arguments point into.
static bool is_plain_library_function(const char *name)
{
    const char *rest = after_prefix(name, "__builtin_");
    return is_among(
        rest ? rest : name,
        " printf fprintf puts fputs putchar fflush clock_gettime gettimeofday clock time"
        " Cilk_get_wall_time Cilk_wall_time_to_sec memcpy memmove memset memcmp strlen"
        " abs labs fabs fabsf sqrt sqrtf exp expf log logf log2 pow powf sin sinf cos"
        " cosf floor ceil round fmin fminf fmax fmaxf fmod isnan isfinite huge_val inff"
        " expect rand ");
}

static bool is_standard_stream(const Survey *survey, CXCursor argument)
{
    argument = skip_wrappers(survey->syntax, argument);
    return argument.kind == CXCursor_DeclRefExpr &&
           is_among(spelling_of(survey->syntax, argument), " stdout stderr ");
}

static void survey_call(Survey *survey, CXCursor call)
{
    Body *body = survey->body;
    CXCursor callee = direct_callee(body, call);
    bool is_function = callee.kind == CXCursor_FunctionDecl;
    const char *name = is_function ? spelling_of(survey->syntax, callee) : "";
    bool is_library = may_be_builtin(survey->syntax, callee);
    if (is_library && strcmp(name, "__assert_fail") == 0)
        return;
    // The name of a builtin has a type that libclang cannot measure.
    CursorList operands = children_of(survey->syntax, call);
    for (size_t i = is_function; i < operands.count; i++)
        survey_value(survey, operands.items[i]);
    if (!is_function || (is_library && !is_plain_library_function(name))) {
        touch(survey, call, unknown);
        return;
    }
    PassageCall record = {.tokens = tokens_of(survey->syntax, call)};
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)i);
        Referent referent = is_address(survey, argument) ? pointee_of(survey, argument) : unknown;
        // Another stream may have its buffer anywhere.
        bool is_stream = *name == 'f' && i == (strcmp(name, "fputs") == 0);
        if (!is_library) {
            LIST_PUSH(body->arena, record.arguments, referent);
            LIST_PUSH(body->arena, record.numbers, describe_offset(body, argument));
        } else if (is_address(survey, argument) && !is_standard_stream(survey, argument)) {
            touch(survey, call, is_stream ? unknown : referent);
        }
    }
    survey->passage->stores_pointers |= is_library && strstr(name, "mem");
    survey->passage->stores_numbers |= !is_library || strstr(name, "mem") || strstr(name, "time");
    if (!is_library) {
        record.callee = function_for(body->lifter, callee);
        LIST_PUSH(body->arena, survey->passage->calls, record);
    }
}

// Of an assignment, an increment or `&`.
static void note_change(Survey *survey, CXCursor change)
{
    CXCursor place = skip_parentheses(survey->syntax, children_of(survey->syntax, change).items[0]);
    const CType *type = type_of(survey->body, place);
    bool takes_address = clang_getCursorUnaryOperatorKind(change) == CXUnaryOperator_AddrOf;
    survey->passage->stores_numbers |= place.kind != CXCursor_DeclRefExpr && !takes_address;
    if (place.kind == CXCursor_DeclRefExpr)
        LIST_PUSH(survey->body->arena, survey->passage->assigned,
                  describe_variable(survey->body, clang_getCursorReferenced(place)).declaration);
    else if (takes_address || (type->kind == C_NUMBER && type->ir.size > 1))
        return;
    else if (clang_equalCursors(change, survey->root))
        survey->passage->ends_by_storing_pointer = true;
    else
        survey->passage->stores_pointers = true;
}

// Atomic operations and va_arg are among the expressions that libclang does not expose.
static bool hides_access(const Survey *survey, CXCursor cursor)
{
    if (cursor.kind != CXCursor_UnexposedExpr || is_implicit_cast(survey->syntax, cursor))
        return cursor.kind == CXCursor_GCCAsmStmt || cursor.kind == CXCursor_BlockExpr;
    const char *start = token_text(survey->syntax, first_token(survey->syntax, cursor));
    return !strchr(".[", *start) && strcmp(start, "__builtin_offsetof") != 0;
}

static void survey_value(Survey *survey, CXCursor cursor)
{
    cursor = skip_wrappers(survey->syntax, cursor);
    Passage *passage = survey->passage;
    uint64_t constant = 0;
    passage->has_statements |=
        cursor.kind == CXCursor_StmtExpr || cursor.kind == CXCursor_UnexposedStmt;
    passage->has_label |= cursor.kind == CXCursor_LabelStmt || cursor.kind == CXCursor_CaseStmt ||
                          cursor.kind == CXCursor_DefaultStmt;
    if (clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Assign ||
        cursor.kind == CXCursor_CompoundAssignOperator || is_increment(cursor))
        note_change(survey, cursor);
    if (hides_access(survey, cursor))
        touch(survey, cursor, unknown);

    if (cursor.kind == CXCursor_CallExpr) {
        survey_call(survey, cursor);
    } else if (clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_AddrOf) {
        note_change(survey, cursor);
        survey_address(survey, last_child(survey->syntax, cursor));
    } else if (is_place_syntax(cursor)) {
        if (kind_of(survey, cursor) != C_ARRAY && kind_of(survey, cursor) != C_FUNCTION)
            touch(survey, cursor, referent_of(survey, cursor));
        survey_address(survey, cursor);
    } else if (cursor.kind != CXCursor_UnaryExpr || !evaluate_integer(cursor, &constant)) {
        survey_operands(survey, cursor);
    }
}

static void survey_own(Body *body, Passage *passage, CXCursor cursor)
{
    if (!clang_Cursor_isNull(cursor))
        survey_value(&(Survey){body, body->syntax, passage, cursor}, cursor);
}

static Passage *new_passage(Body *body, PassageKind kind, TokenRange tokens)
{
    Passage *passage = NEW(body->arena, Passage);
    *passage = (Passage){.kind = kind, .tokens = tokens};
    return passage;
}

static void add_clause(Body *body, Passage *loop, CXCursor clause)
{
    if (clang_Cursor_isNull(clause))
        return;
    Passage *passage = new_passage(body, PASSAGE_CLAUSE, tokens_of(body->syntax, clause));
    survey_own(body, passage, clause);
    LIST_PUSH(body->arena, loop->parts, passage);
}

static Passage *survey_statement(Body *body, CXCursor statement);

static void survey_loop(Body *body, Passage *passage, CXCursor loop)
{
    ForClauses clauses = split_loop(body, loop);
    passage->kind = PASSAGE_LOOP;
    survey_own(body, passage, clauses.start);
    describe_counter(body, clauses, passage);
    add_clause(body, passage, clauses.condition);
    add_clause(body, passage, clauses.step);
    LIST_PUSH(body->arena, passage->parts, survey_statement(body, clauses.body));
}

// With the keywords and pragmas before it.
static TokenRange whole_statement(const Syntax *syntax, CXCursor statement)
{
    TokenRange tokens = statement_tokens(syntax, statement);
    const MarkedTokens *marked = &syntax->marked;
    while (marked->keywords[tokens.first - 1] == KEYWORD_SCOPE ||
           marked->keywords[tokens.first - 1] == KEYWORD_SPAWN ||
           marked->keywords[tokens.first - 1] == KEYWORD_IGNORED ||
           marked->tokens.items[tokens.first - 1].kind == TOKEN_PRAGMA)
        tokens.first--;
    return tokens;
}

static Passage *survey_statement(Body *body, CXCursor statement)
{
    Syntax *syntax = body->syntax;
    Passage *passage = new_passage(body, PASSAGE_STATEMENT, whole_statement(syntax, statement));
    CursorList parts = children_of(syntax, statement);
    size_t first_part = parts.count;
    switch (statement.kind) {
    case CXCursor_CompoundStmt:
        passage->kind = PASSAGE_BLOCK;
        first_part = 0;
        break;
    case CXCursor_IfStmt:
    case CXCursor_SwitchStmt:
        survey_own(body, passage, parts.items[0]);
        first_part = 1;
        break;
    case CXCursor_LabelStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        passage->has_label = true;
        first_part = parts.count - 1;
        break;
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        if (syntax->marked.keywords[first_token(syntax, statement)] == KEYWORD_FOR)
            passage->kind = PASSAGE_PARALLEL_LOOP;
        else
            survey_loop(body, passage, statement);
        break;
    default:
        passage->kind = statement.kind == CXCursor_DeclStmt ? PASSAGE_DECLARATION : passage->kind;
        survey_own(body, passage, statement);
    }
    for (size_t i = first_part; i < parts.count; i++)
        LIST_PUSH(body->arena, passage->parts, survey_statement(body, parts.items[i]));
    return passage;
}

// These run code at places that are not in the text, or on other threads.
static bool has_hidden_code(const Syntax *syntax, const Function *function)
{
    for (size_t i = function->first_token; i < function->tokens.last; i++) {
        const Token *token = &syntax->marked.tokens.items[i];
        if (syntax->marked.keywords[i] == KEYWORD_INLET ||
            (token->kind == TOKEN_PRAGMA &&
             (strstr(token->text, "omp") || strstr(token->text, "acc"))) ||
            (token->kind == TOKEN_IDENTIFIER && is_among(token->text, " cleanup __cleanup__ ") &&
             strchr("(,:", *token[-1].text)))
            return true;
    }
    return function->has_hidden_jumps;
}

// The sizes in its parameters' types are worked out before any guard could run.
static bool has_far_sizes(Body *body, CXCursor definition)
{
    Passage sizes = {0};
    for (int i = 0; i < clang_Cursor_getNumArguments(definition); i++)
        survey_own(body, &sizes, clang_Cursor_getArgument(definition, (unsigned)i));
    return sizes.touches.count || sizes.calls.count;
}

void survey_function(Body *body, CXCursor definition, CXCursor statement)
{
    Function *function = body->builder.function;
    if (function->kind == FUNCTION_SOURCE && function->file == 0 &&
        !has_hidden_code(body->syntax, function) && !is_weak(body->syntax, definition) &&
        !has_far_sizes(body, definition))
        function->passage = survey_statement(body, statement);
}
