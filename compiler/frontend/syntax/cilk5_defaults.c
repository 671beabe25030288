// Some of Cilk-5's names are common enough for a program to have its own. So a source is first read
// without those macros and with those functions, and its tokens show what it needs.
#include "frontend/frontend.h"
#include "frontend/syntax/keywords.h"
#include "source/lexer.h"

#include <string.h>

static const char *const functions[] = {"Cilk_rand", "Cilk_srand"};

static const char *const macros[] = {
    "FILE_IDENTITY(name,text)=static const char *name __attribute__((__unused__)) = text",
    "UNUSED(declaration)=declaration __attribute__((__unused__))",
    "USE_UNUSED(variable)=(void)(variable)",
    "EXPORT(procedure)=procedure CLUNK_WITHOUT_CONTEXT",
    "Cilk_xchg(word,value)=__atomic_exchange_n(word, value, __ATOMIC_SEQ_CST)",
    "CILK_MB()=__sync_synchronize()",
    "CILK_RMB()=__sync_synchronize()",
    "CILK_WMB()=__sync_synchronize()",
    "CILK_CACHE_LINE=64",
    "CILK_CACHE_LINE_ALIGNED(declaration)=declaration __attribute__((__aligned__(64)))",
    "CILK_CACHE_LINE_PAD=char __dummy[64]",
};

bool is_cilk5_default(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (same_text(name, functions[i]))
            return true;
    return false;
}

// Whether the name gets a value here, or a body, perhaps after old-style parameters.
static bool is_definition(const Token *tokens, size_t name)
{
    if (!same_text(tokens[name + 1].text, "("))
        return same_text(tokens[name + 1].text, "=");
    const Token *closing = &tokens[closing_bracket(tokens, name + 1)];
    return closing->kind != TOKEN_END &&
           (same_text(closing[1].text, "{") ||
            (closing[1].kind == TOKEN_IDENTIFIER && strncmp(closing[1].text, "__", 2) != 0));
}

typedef struct {
    bool is_named, is_called, is_defined;
} Mentions;

static Mentions find_mentions(const TokenStream *stream, const char *name)
{
    Mentions mentions = {0};
    const Token *tokens = stream->tokens.items;
    for (size_t i = 0; tokens[i].kind != TOKEN_END; i++)
        if (!tokens[i].in_system_header && same_text(tokens[i].text, name)) {
            mentions.is_named = true;
            mentions.is_called |= same_text(tokens[i + 1].text, "(");
            mentions.is_defined |= is_definition(tokens, i);
        }
    return mentions;
}

TextList choose_cilk5_defaults(Arena *arena, const TokenStream *stream)
{
    TextList options = {0};
    if (find_mentions(stream, "CilkContext").is_named ||
        find_mentions(stream, "Cilk_init").is_called || find_mentions(stream, "EXPORT").is_called)
        LIST_PUSH(arena, options, "-DCLUNK_USES_CONTEXTS");
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (find_mentions(stream, functions[i]).is_defined)
            LIST_PUSH(arena, options, arena_format(arena, "-DCLUNK_HAS_OWN_%s", functions[i]));
    for (size_t i = 0; i < COUNT_OF(macros); i++) {
        size_t length = strcspn(macros[i], "(=");
        Mentions mentions = find_mentions(stream, arena_copy_text(arena, macros[i], length));
        if (!mentions.is_defined &&
            (macros[i][length] == '(' ? mentions.is_called : mentions.is_named))
            LIST_PUSH(arena, options, arena_format(arena, "-D%s", macros[i]));
    }
    return options;
}
