// Records the header of a cilk_for, if the host's code can count its iterations and another start
// can be put in place of its own.
#include "frontend/lifter.h"
#include "ir/passage.h"

// Of any kind. A statement expression counts as several.
static size_t count_assignments(const Syntax *syntax, CXCursor cursor)
{
    static const char *const operators[] = {
        "=", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "{", "}"};
    TokenRange tokens = tokens_of(syntax, cursor);
    size_t count = 0;
    for (size_t token = tokens.first; token <= tokens.last; token++)
        for (size_t i = 0; i < COUNT_OF(operators); i++)
            count += token_is(&syntax->marked, token, operators[i]);
    return count;
}

static bool add_loop_variable(Body *body, LoopSyntax *loop, CXCursor declaration)
{
    const Local *local = find_by_token(&body->locals, name_token(body->syntax, declaration));
    if (!local || local->place.type->is_atomic || local->place.type->is_variably_modified ||
        (local->place.type->kind != C_NUMBER && !is_data_pointer(local->place.type)))
        return false;
    Expression *place = make_load(body->arena, local->place.type->ir, local->place.address);
    bool is_private = local->place.address->kind == EXPRESSION_ADDRESS;
    LIST_PUSH(body->arena, loop->variables, (LoopVariable){local->name, place, is_private});
    return true;
}

static bool describe_start(Body *body, LoopSyntax *loop, CXCursor start, CXCursor control)
{
    if (clang_Cursor_isNull(start))
        return true;
    CursorList parts = children_of(body->syntax, start);
    if (start.kind == CXCursor_DeclStmt) {
        FOR_EACH (part, parts)
            if (part.kind != CXCursor_VarDecl ||
                clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(part)) ||
                !add_loop_variable(body, loop, part))
                return false;
    } else if (clang_getCursorBinaryOperatorKind(start) != CXBinaryOperator_Assign ||
               !clang_equalCursors(clang_getCursorReferenced(parts.items[0]), control) ||
               !add_loop_variable(body, loop, control)) {
        return false;
    }
    return count_assignments(body->syntax, start) == loop->variables.count;
}

// Its tokens are repeated, and evaluated once for each stretch. Reserved names come from clang's
// headers, and the host compiler may not know them.
static bool describe_operand(Body *body, CXCursor operand, TokenRange *tokens)
{
    *tokens = tokens_of(body->syntax, operand);
    for (size_t token = tokens->first; token <= tokens->last; token++)
        if (after_prefix(token_text(body->syntax, token), "__") ||
            may_expand_again(body->syntax->marked.stream, token))
            return false;
    return count_assignments(body->syntax, operand) == 0;
}

bool may_wrap_around(Body *body, const LoopHeader *header)
{
    Type own = type_of(body, header->variable)->ir;
    return header->comparison == OPERATOR_NOT_EQUAL && own.kind == TYPE_INTEGER &&
           own.size < type_of(body, header->current)->ir.size && (own.size < 4 || !own.is_signed);
}

void describe_loop(Body *body, ForClauses clauses, const LoopHeader *header)
{
    LoopSyntax *loop = NEW(body->arena, LoopSyntax);
    bool has_stride = !clang_Cursor_isNull(header->stride);
    *loop = (LoopSyntax){.control = spelling_of(body->syntax, header->variable),
                         .condition = tokens_of(body->syntax, clauses.condition),
                         .compared = decay(body->arena, type_of(body, header->current))->ir,
                         .stride_size =
                             has_stride ? type_of(body, header->stride)->ir.size : int_type.size,
                         .comparison = header->comparison,
                         .subtracts = header->subtracts};
    if (!may_wrap_around(body, header) &&
        describe_start(body, loop, clauses.start, header->variable) &&
        describe_operand(body, header->limit, &loop->limit) &&
        (!has_stride || describe_operand(body, header->stride, &loop->stride)))
        body->builder.function->loop_syntax = loop;
}
