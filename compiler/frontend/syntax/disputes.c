#include "frontend/syntax/disputes.h"

#include "source/lexer.h"

#include <string.h>

// In `#pragma GCC optimize`, or the attribute.
static const char *disputed_option(const char *text)
{
    static const char *const options[] = {"single-precision-constant", "short-enums",
                                          "pack-struct"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strstr(text, options[i]))
            return options[i];
    return NULL;
}

static const char *disputed_pragma(Arena *arena, const char *text)
{
    Lexer lexer = lexer_start(arena, text, strlen(text));
    LexemeList words = {0};
    lexer_read_line(&lexer, &words);
    const char *name = word_at(&words, 2);
    if (same_text(word_at(&words, 3), "optimize"))
        return disputed_option(text);
    bool is_disputed = same_text(name, "ms_struct") || same_text(name, "align") ||
                       same_text(name, "options") ||
                       (same_text(name, "scalar_storage_order") && strstr(text, "big"));
    return is_disputed ? name : NULL;
}

static bool is_attribute(const Token *token, const char *name)
{
    const char *text = token->text;
    size_t length = strlen(name);
    return same_text(text, name) ||
           (strncmp(text, "__", 2) == 0 && strncmp(text + 2, name, length) == 0 &&
            same_text(text + 2 + length, "__"));
}

static bool opens_attributes(const Token *token)
{
    return same_text(token->text, "__attribute__") || same_text(token->text, "__attribute") ||
           (same_text(token->text, "[") && same_text(token[1].text, "["));
}

static const char *disputed_attribute(const Token *tokens, size_t opening)
{
    size_t closing = closing_bracket(tokens, opening);
    for (size_t i = opening; i + 1 < closing; i++) {
        const Token *name = &tokens[i];
        if (name->kind == TOKEN_STRING && disputed_option(name->text))
            return disputed_option(name->text);
        if (name->kind == TOKEN_IDENTIFIER &&
            (is_attribute(name, "gcc_struct") ||
             (is_attribute(name, "copy") && same_text(name[1].text, "(")) ||
             (is_attribute(name, "scalar_storage_order") && strstr(name[2].text, "big"))))
            return name->text;
    }
    return NULL;
}

// clang pads an atomic struct to a power of two, and gcc does not.
static enum CXChildVisitResult find_padded_atomic(CXCursor cursor, CXCursor parent,
                                                  CXClientData found)
{
    (void)parent;
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    while (type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray)
        type = clang_getArrayElementType(type);
    if (type.kind != CXType_Atomic ||
        clang_Type_getSizeOf(type) == clang_Type_getSizeOf(clang_Type_getValueType(type)))
        return CXChildVisit_Recurse;
    *(CXCursor *)found = cursor;
    return CXChildVisit_Break;
}

static Obstacle disagreement(Arena *arena, const char *subject, Location location)
{
    return (Obstacle){.reason = arena_format(arena, "host compilers disagree on %s", subject),
                      .location = location};
}

// A dispute may have no tokens, and then lies just before its start.
static bool lies_in(const Dispute *dispute, TokenRange braces)
{
    return braces.first < dispute->tokens.start && dispute->tokens.end <= braces.last;
}

static bool is_in_a_function(const Syntax *syntax, const Dispute *dispute)
{
    CursorList declarations = children_of(syntax, clang_getTranslationUnitCursor(syntax->unit));
    FOR_EACH (declaration, declarations)
        if (declaration.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(declaration)) {
            CursorList parts = children_of(syntax, declaration);
            FOR_EACH (part, parts)
                if (part.kind == CXCursor_CompoundStmt && lies_in(dispute, tokens_of(syntax, part)))
                    return true;
        }
    return false;
}

static Obstacle obstacle_of(const Dispute *dispute)
{
    return (Obstacle){.reason = dispute->reason, .location = dispute->location};
}

void apply_disputes(const TokenStream *stream, Function *function)
{
    if (function->tokens.last == 0) // It has no text of its own.
        return;
    const Function *definition = function;
    while (definition->parent)
        definition = definition->parent;
    FOR_EACH (dispute, stream->disputes) {
        bool reaches = dispute.reach == REACHES_CODE
                           ? dispute.tokens.start <= function->tokens.last &&
                                 dispute.tokens.end > function->tokens.first
                           : lies_in(&dispute, definition->tokens);
        if (reaches && !function->obstacle.reason)
            function->obstacle = obstacle_of(&dispute);
    }
}

Obstacle find_dispute(const Syntax *syntax)
{
    Arena *arena = syntax->arena;
    const TokenStream *stream = syntax->marked.stream;
    FOR_EACH (dispute, stream->disputes)
        if (dispute.reach == REACHES_FILE ||
            (dispute.reach == REACHES_DEFINITION && !is_in_a_function(syntax, &dispute)))
            return obstacle_of(&dispute);
    bool has_atomics = false;
    FOR_EACH (token, stream->tokens) {
        const char *word = NULL;
        if (token.kind == TOKEN_PRAGMA)
            word = disputed_pragma(arena, token.text);
        else if (opens_attributes(&stream->tokens.items[token_index]))
            word = disputed_attribute(stream->tokens.items, token_index + 1);
        if (word)
            return disagreement(arena, arena_format(arena, "'%s'", word), token.location);
        has_atomics |= same_text(token.text, "_Atomic") && !token.in_system_header;
    }
    if (stream->packing_by_macro.file)
        return disagreement(arena, "a macro in '#pragma pack'", stream->packing_by_macro);
    CXCursor atomic;
    if (has_atomics && clang_visitChildren(clang_getTranslationUnitCursor(syntax->unit),
                                           find_padded_atomic, &atomic))
        return disagreement(arena, "the size of this atomic struct", location_of(syntax, atomic));
    return (Obstacle){0};
}
