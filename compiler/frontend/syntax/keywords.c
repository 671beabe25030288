#include "frontend/syntax/keywords.h"

#include "frontend/frontend.h"
#include "source/lexer.h"

size_t closing_bracket(const Token *tokens, size_t opening)
{
    size_t at = opening;
    for (int depth = 0; tokens[at].kind != TOKEN_END; at++) {
        if (tokens[at].kind == TOKEN_PUNCTUATOR)
            depth += (strchr("([{", *tokens[at].text) != NULL) -
                     (strchr(")]}", *tokens[at].text) != NULL);
        if (depth <= 0)
            break;
    }
    return at;
}

static bool is_one_of(const char *text, const char *const *choices)
{
    while (*choices && !same_text(text, *choices))
        choices++;
    return *choices != NULL;
}

#define IS_ONE_OF(text, ...) is_one_of(text, (const char *const[]){__VA_ARGS__, NULL})

// Cilk-5's words remain ordinary names wherever they cannot be keywords: `sync()`, `q.spawn`.
static Keyword cilk5_keyword(const Token *token, const Token *before, const Token *after)
{
    if (IS_ONE_OF(before->text, ".", "->", "struct", "union", "enum"))
        return KEYWORD_NONE;
    if (same_text(token->text, "SYNCHED"))
        return KEYWORD_SYNCHED;
    bool starts_statement = before->kind == TOKEN_PRAGMA ||
                            IS_ONE_OF(before->text, ";", "{", "}", ":", ")", "else", "do");
    if (starts_statement && same_text(after->text, ";") && IS_ONE_OF(token->text, "sync", "abort"))
        return same_text(token->text, "sync") ? KEYWORD_SYNC : KEYWORD_ABORT;

    bool precedes_name = after->kind == TOKEN_IDENTIFIER;
    if (same_text(token->text, "spawn") && (precedes_name || same_text(after->text, "(")))
        return KEYWORD_SPAWN;
    if (same_text(token->text, "cilk") && precedes_name)
        return KEYWORD_CILK;
    if (same_text(token->text, "inlet") && precedes_name)
        return KEYWORD_INLET;
    return precedes_name && IS_ONE_OF(token->text, "shared", "private") ? KEYWORD_IGNORED
                                                                        : KEYWORD_NONE;
}

static const struct {
    const char *text, *plain_text;
    Keyword keyword;
} opencilk_keywords[] = {{"_Cilk_spawn", "cilk_spawn", KEYWORD_SPAWN},
                         {"_Cilk_sync", "cilk_sync", KEYWORD_SYNC},
                         {"_Cilk_scope", "cilk_scope", KEYWORD_SCOPE},
                         {"_Cilk_for", "cilk_for", KEYWORD_FOR},
                         {"_Hyperobject", "cilk_reducer", KEYWORD_REDUCER}};

static Keyword opencilk_keyword(const char *text)
{
    for (size_t i = 0; *text == '_' && i < COUNT_OF(opencilk_keywords); i++)
        if (same_text(text, opencilk_keywords[i].text))
            return opencilk_keywords[i].keyword;
    return KEYWORD_NONE;
}

void respell_plain_keywords(TokenStream *stream)
{
    for (Token *token = stream->tokens.items; token->kind != TOKEN_END; token++)
        for (size_t i = 0; *token->text == 'c' && i < COUNT_OF(opencilk_keywords); i++)
            if (same_text(token->text, opencilk_keywords[i].plain_text))
                token->text = opencilk_keywords[i].text;
}

static bool is_pragma(const Token *token, const char *name)
{
    if (token->kind != TOKEN_PRAGMA)
        return false;
    const char *text = token->text + strlen("#pragma");
    text += strspn(text, " \t");
    return strcspn(text, " \t") == strlen(name) && strncmp(text, name, strlen(name)) == 0;
}

Keyword *find_keywords(Arena *arena, const TokenStream *stream)
{
    static const Token nothing = {.kind = TOKEN_PUNCTUATOR, .text = ";"};
    const Token *tokens = stream->tokens.items;
    Keyword *keywords = NEW_ARRAY(arena, Keyword, stream->tokens.count);
    for (size_t i = 0; tokens[i].kind != TOKEN_END; i++) {
        if (is_pragma(&tokens[i], "cilk") || (stream->is_cilk5 && is_pragma(&tokens[i], "lang")))
            keywords[i] = KEYWORD_IGNORED;
        if (tokens[i].kind != TOKEN_IDENTIFIER)
            continue;
        keywords[i] = opencilk_keyword(tokens[i].text);
        if (!keywords[i] && stream->is_cilk5 && !tokens[i].in_system_header)
            keywords[i] = cilk5_keyword(&tokens[i], i ? &tokens[i - 1] : &nothing, &tokens[i + 1]);
        if (keywords[i] == KEYWORD_REDUCER && same_text(tokens[i + 1].text, "("))
            for (size_t last = closing_bracket(tokens, i + 1);
                 i < last && tokens[i + 1].kind != TOKEN_END;)
                keywords[++i] = KEYWORD_IGNORED;
    }
    return keywords;
}

static bool is_lone_colon(const Token *token)
{
    return same_text(token->text, ":") && !same_text(token[-1].text, ":") &&
           !same_text(token[1].text, ":");
}

const Token *find_array_section(const TokenStream *stream)
{
    const Token *tokens = stream->tokens.items;
    for (size_t opening = 0; tokens[opening].kind != TOKEN_END; opening++) {
        size_t closing =
            same_text(tokens[opening].text, "[") ? closing_bracket(tokens, opening) : 0;
        int open_conditionals = 0;
        for (size_t i = opening + 1; i < closing; i = closing_bracket(tokens, i) + 1) {
            open_conditionals += same_text(tokens[i].text, "?") - is_lone_colon(&tokens[i]);
            if (open_conditionals < 0)
                return &tokens[i];
        }
    }
    return NULL;
}

bool uses_cilk(Arena *arena, const TokenStream *stream)
{
    const Keyword *keywords = find_keywords(arena, stream);
    for (size_t i = 0; i < stream->tokens.count; i++)
        if (keywords[i])
            return true;
    return stream->is_cilk5 || find_array_section(stream);
}

const char *elided_spelling(Keyword keyword)
{
    switch (keyword) {
    case KEYWORD_FOR:
        return "for";
    case KEYWORD_SYNCHED:
        return "1";
    case KEYWORD_SYNC:
    case KEYWORD_ABORT:
        return "(void)0";
    default:
        return "";
    }
}

bool token_is(const MarkedTokens *marked, size_t token, const char *text)
{
    return token < marked->tokens.count && same_text(marked->tokens.items[token].text, text);
}

// A keyword that writes nothing shares its offset with the next token, which is the one found.
size_t token_at_offset(const MarkedTokens *marked, size_t offset)
{
    size_t low = 0, high = marked->tokens.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (marked->offsets[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}
