#include "source/conditionals.h"

#include "source/directives.h"

static bool name_starts_with(const RawToken *token, const char *prefix)
{
    return strncmp(directive_name(token), prefix, strlen(prefix)) == 0;
}

bool is_conditional_directive(const RawToken *token)
{
    return name_starts_with(token, "if") || name_starts_with(token, "el") ||
           name_starts_with(token, "endif");
}

Conditionals find_conditionals(Arena *arena, const RawFile *file)
{
    Conditionals found = {0};
    IndexList open = {0};
    FOR_EACH (token, file->tokens) {
        if (name_starts_with(&token, "if")) {
            LIST_PUSH(arena, open, found.count);
            LIST_PUSH(arena, found, (Conditional){0});
        }
        if (!is_conditional_directive(&token) || open.count == 0)
            continue;
        LIST_PUSH(arena, found.items[LIST_LAST(open)], token_index);
        open.count -= name_starts_with(&token, "endif");
    }
    return found;
}

bool is_include_guard(const RawFile *file, Conditional conditional)
{
    if (conditional.count != 2 || conditional.items[0] != 0 ||
        conditional.items[1] != file->tokens.count - 1)
        return false;
    const LexemeList *words = file->tokens.items[0].words;
    for (size_t i = 0; i < words->count; i++)
        if (tells_compilers_apart(words, i))
            return false;
    return same_text(word_at(words, 1), "ifndef") || same_text(word_at(words, 2), "!");
}

bool encloses_directive(const RawFile *file, Conditional conditional, const char *prefix)
{
    for (size_t i = conditional.items[0]; i < LIST_LAST(conditional); i++)
        if (name_starts_with(&file->tokens.items[i], prefix))
            return true;
    return false;
}
