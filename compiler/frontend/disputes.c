#include "frontend/disputes.h"

#include "source/directives.h"

#include <string.h>

static const char *disputed_pragma(const char *text)
{
    if (strstr(text, "scalar_storage_order") && strstr(text, "big"))
        return "scalar_storage_order";
    if (strstr(text, "optimize") && strstr(text, "single-precision-constant"))
        return "single-precision-constant";
    return strstr(text, "ms_struct") ? "ms_struct" : NULL;
}

static const char *disputed_attribute(const Token *name)
{
    bool sets_order = strstr(name->text, "scalar_storage_order") && same_text(name[1].text, "(");
    return sets_order && strstr(name[2].text, "big") ? "scalar_storage_order" : NULL;
}

Obstacle find_dispute(Arena *arena, const TokenStream *stream)
{
    FOR_EACH (token, stream->tokens) {
        const char *word = NULL;
        if (token.kind == TOKEN_PRAGMA)
            word = disputed_pragma(token.text);
        else if (token.kind == TOKEN_IDENTIFIER)
            word = disputed_attribute(&stream->tokens.items[token_index]);
        if (word)
            return (Obstacle){.reason =
                                  arena_format(arena, "host compilers disagree on '%s'", word),
                              .location = token.location};
    }
    Location packing = find_packing_by_macro(stream->origins);
    return (Obstacle){
        .reason = packing.file ? "gcc expands no macro in '#pragma pack', and clang does" : NULL,
        .location = packing};
}
