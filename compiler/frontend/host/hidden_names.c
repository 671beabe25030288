// Finds the mentions of a function's declarations that libclang's tree does not show: those in
// attributes, and those that only the host compiler may see (source/unseen.h).
#include "frontend/host/type_text.h"
#include "source/lexer.h"

typedef struct {
    const Syntax *syntax;
    const char *name;
    size_t token;
    bool wants_tag;
    CXCursor found;
} Lookup;

static enum CXChildVisitResult look_at(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Lookup *lookup = data;
    if (cursor.kind == CXCursor_CompoundStmt || cursor.kind == CXCursor_ForStmt) {
        TokenRange scope = tokens_of(lookup->syntax, cursor);
        bool is_open = scope.first < lookup->token && lookup->token <= scope.last;
        return is_open ? CXChildVisit_Recurse : CXChildVisit_Continue;
    }
    bool is_in_prototype = cursor.kind == CXCursor_ParmDecl && !clang_isCursorDefinition(parent);
    if (clang_isDeclaration(cursor.kind) && cursor.kind != CXCursor_FieldDecl && !is_in_prototype &&
        is_tag(cursor) == lookup->wants_tag) {
        size_t token = name_token(lookup->syntax, cursor);
        if (token < lookup->token && same_text(token_text(lookup->syntax, token), lookup->name))
            lookup->found = cursor;
    }
    return CXChildVisit_Recurse;
}

// The function's own declaration that the name would mean just before the token, or a null cursor.
static CXCursor look_up(const Body *body, const char *name, size_t token, bool wants_tag)
{
    Lookup lookup = {body->syntax, name, token, wants_tag, clang_getNullCursor()};
    clang_visitChildren(body->lifter->definition, look_at, &lookup);
    return lookup.found;
}

static void add_uses_in_brackets(Body *body, size_t opening, Uses *uses)
{
    const Syntax *syntax = body->syntax;
    const Token *tokens = syntax->marked.tokens.items;
    for (size_t token = opening, end = closing_bracket(tokens, opening); token < end; token++) {
        const char *before = tokens[token - 1].text;
        if (tokens[token].kind != TOKEN_IDENTIFIER || is_among(before, " . -> "))
            continue;
        CXCursor declaration =
            look_up(body, tokens[token].text, token, is_among(before, " struct union enum "));
        if (!clang_Cursor_isNull(declaration))
            LIST_PUSH(body->arena, *uses, (Use){declaration, USE_OTHER, token});
    }
}

// Others, such as `mode`, take words of their own.
static bool takes_c_names(const Token *token)
{
    return is_among(token->text, " _Alignas alignas ") ||
           (is_among(token[-1].text, " ( , :: ") &&
            is_among(token->text,
                     " aligned __aligned__ vector_size __vector_size__ cleanup __cleanup__ "));
}

void add_uses_in_attributes(Body *body, TokenRange range, Uses *uses)
{
    const MarkedTokens *marked = &body->syntax->marked;
    size_t attribute_end = 0;
    for (size_t token = range.first; token < range.last; token++) {
        const Token *word = &marked->tokens.items[token];
        if (is_among(word->text, " _Alignas alignas __attribute__ __attribute ") ||
            (same_text(word->text, "[") && same_text(word[1].text, "[")))
            attribute_end = closing_bracket(marked->tokens.items, token + 1);
        if (token < attribute_end && same_text(word[1].text, "(") && takes_c_names(word))
            add_uses_in_brackets(body, token + 1, uses);
    }
}

static bool stands_in(const UnseenName *name, TokenRange range)
{
    return name->tokens.start <= range.last && name->tokens.end > range.first;
}

static void add_unseen_use(Body *body, const UnseenName *name, size_t token, UnseenUses *uses)
{
    for (int wants_tag = 0; wants_tag <= 1; wants_tag++) {
        CXCursor declaration = look_up(body, name->text, token, wants_tag);
        if (!clang_Cursor_isNull(declaration))
            LIST_PUSH(body->arena, *uses, (UnseenUse){declaration, name});
    }
}

// The host compiler resolves the names in the clauses of OpenMP and OpenACC.
static void add_pragma_uses(Body *body, size_t token, UnseenUses *uses)
{
    const Token *pragma = &body->syntax->marked.tokens.items[token];
    Lexer lexer = lexer_start(body->arena, pragma->text, strlen(pragma->text));
    LexemeList words = {0};
    lexer_read_line(&lexer, &words);
    int depth = 0;
    FOR_EACH (word, words) {
        depth += nesting_change(word.text);
        if (!depth || word.kind != TOKEN_IDENTIFIER ||
            !is_among(word_at(&words, 2), " omp acc GCC clang unroll "))
            continue;
        UnseenName *name = NEW(body->arena, UnseenName);
        *name = (UnseenName){.text = word.text, .location = pragma->location, .is_disputed = true};
        add_unseen_use(body, name, token, uses);
    }
}

UnseenUses find_unseen_uses(Body *body, TokenRange range)
{
    UnseenUses uses = {0};
    const UnseenNames *names = &body->lifter->unseen;
    for (const UnseenName *name = names->items; name && name <= &LIST_LAST(*names); name++)
        if (stands_in(name, range) && name->tokens.start >= range.first)
            add_unseen_use(body, name, name->tokens.start, &uses);
    for (size_t token = range.first; token <= range.last; token++)
        if (body->syntax->marked.tokens.items[token].kind == TOKEN_PRAGMA)
            add_pragma_uses(body, token, &uses);
    return uses;
}

// A disputed conditional round the range may also leave the outline's stubs without it.
static bool straddles(const Body *body, const UnseenName *name, TokenRange range)
{
    Range tokens = name->tokens;
    if (!name->raw)
        return tokens.start == range.first && tokens.end == range.first;
    bool is_inside = tokens.start > range.first && tokens.end <= range.last;
    bool is_round = tokens.start < range.first && tokens.end > range.last &&
                    !(name->is_disputed && tokens.start > definition_of(body)->tokens.first);
    return !is_inside && !is_round && tokens.end >= range.first && tokens.start <= range.last;
}

UnseenNames find_straddling_names(Body *body, TokenRange range)
{
    UnseenNames names = {0};
    FOR_EACH (name, body->lifter->unseen)
        if (straddles(body, &name, range))
            LIST_PUSH(body->arena, names, name);
    return names;
}

static bool mentions(const Syntax *syntax, TokenRange range, const char *name)
{
    for (size_t token = range.first; token <= range.last; token++)
        if (token_is(&syntax->marked, token, name))
            return true;
    return false;
}

static bool is_type_keyword(const char *text)
{
    return is_among(text, " char short int long float double unsigned __int128 __float128 ") ||
           after_prefix(text, "_Float");
}

// A macro may stand for another type, or another branch may declare the same name.
static bool may_change_type(Body *body, const UnseenName *name, TokenRange range)
{
    if (!name->raw)
        return name->tokens.start < range.first && range_length(name->tokens) &&
               is_type_keyword(token_text(body->syntax, name->tokens.end - 1)) &&
               is_type_keyword(name->text);
    if (name->tokens.end > range.first || !mentions(body->syntax, range, name->text))
        return false;
    CXCursor declaration = look_up(body, name->text, range.first, false);
    size_t token = clang_Cursor_isNull(declaration) ? 0 : name_token(body->syntax, declaration);
    return name->tokens.start <= token && token < name->tokens.end;
}

Obstacle find_unseen_obstacle(Body *body, TokenRange range, bool needs_sync)
{
    const Function *definition = definition_of(body);
    FOR_EACH (name, body->lifter->unseen) {
        if (!name.is_disputed || name.tokens.start < definition->first_token ||
            name.tokens.start > definition->tokens.last)
            continue;
        if (needs_sync && stands_in(&name, body->builder.function->tokens) &&
            name.tokens.end > range.last && is_among(name.text, " return goto "))
            return (Obstacle){.reason = "the host compiler may see a jump that clang does not",
                              .location = name.location};
        if (may_change_type(body, &name, range))
            return (Obstacle){.reason = "the host compiler may see another type than clang does",
                              .location = name.location};
    }
    return (Obstacle){0};
}
