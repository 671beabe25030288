#include "source/directives.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// clang does not say which file a skipped #include named, only that it had been entered before.
// Skipped system headers matter: gcc's headers need not include each other as clang's do.
static bool names_system_header(const Origins *origins, const Include *include)
{
    if (include->path)
        return true;
    bool could_be_system = map_find_text(&origins->system_names, include->name);
    bool could_be_users = map_find_text(&origins->user_base_names, basename(include->name));
    if (could_be_system == could_be_users)
        return include->is_angled;
    return could_be_system;
}

void adapt_include(Copier *copier, const Origins *origins, const Include *include)
{
    const RawToken *directive = &copier->inclusion->file->tokens.items[include->directive];
    if (!names_system_header(origins, include)) {
        copier_drop(copier, &directive->lexeme);
    } else if (same_text(directive_name(directive), "include_next")) {
        copier_copy_to(copier, &directive->lexeme);
        copier_put(copier, arena_format(copier->arena, "#include <%s>", include->name));
        copier_drop_through(copier, &directive->lexeme);
    }
}

// Compilers warn about these in a main file.
static bool is_for_headers_only(const LexemeList *words)
{
    return same_text(word_at(words, 1), "pragma") &&
           (same_text(word_at(words, 2), "once") || same_text(word_at(words, 3), "system_header"));
}

// Given `__has_include ( ... )` at `first` on a single line, returns its last word, or else 0.
static size_t find_include_test(const LexemeList *words, size_t first)
{
    if (!same_text(word_at(words, first), "__has_include") ||
        !same_text(word_at(words, first + 1), "("))
        return 0;
    for (size_t last = first + 3; last < words->count; last++)
        if (same_text(word_at(words, last), ")"))
            return words->items[last].line == words->items[first].line ? last : 0;
    return 0;
}

const char *find_neighbour(const Copier *copier, const char *name, size_t length)
{
    const char *own = copier->inclusion->file->source.path;
    const char *path =
        arena_format(copier->arena, "%.*s%.*s", (int)(basename(own) - own), own, (int)length, name);
    char found[PATH_MAX];
    return realpath(path, found) ? arena_format(copier->arena, "%s", found) : NULL;
}

// A header exists if it has been written in place or stands beside this one, whether or not the
// next compiler can find it.
static void answer_include_tests(Copier *copier, const Origins *origins, const LexemeList *words)
{
    const char *text = copier->inclusion->file->source.text;
    for (size_t first = 0; first < words->count; first++) {
        size_t last = find_include_test(words, first);
        if (!last)
            continue;
        size_t start = words->items[first + 2].start + 1, end = words->items[last - 1].end - 1;
        if (start < end &&
            (map_find(&origins->user_names, text + start, end - start) ||
             (text[end] == '"' && find_neighbour(copier, text + start, end - start)))) {
            copier_copy_to(copier, &words->items[first]);
            copier_put(copier, "1");
            copier_drop_through(copier, &words->items[last]);
        }
        first = last;
    }
}

void adapt_directive(Copier *copier, const Origins *origins, const RawToken *directive)
{
    if (is_for_headers_only(directive->words))
        copier_drop(copier, &directive->lexeme);
    else
        answer_include_tests(copier, origins, directive->words);
}

bool names_compiler(const char *name)
{
    static const char *const prefixes[] = {"__clang",       "__llvm",        "__GNUC_",
                                           "__has_builtin", "__has_feature", "__has_extension",
                                           "__SANITIZE_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

// Both compilers define __GNUC__, but as different numbers.
bool tells_compilers_apart(const LexemeList *words, size_t index)
{
    const char *word = word_at(words, index), *next = word_at(words, index + 1);
    return same_text(word, "__GNUC__") ? *next && !strchr(")&|", *next) : names_compiler(word);
}

static bool inclusion_asks(const Inclusion *inclusion)
{
    if (!inclusion)
        return false;
    FOR_EACH (token, inclusion->file->tokens)
        for (size_t i = 0; token.words && i < token.words->count; i++)
            if (tells_compilers_apart(token.words, i))
                return true;
    FOR_EACH (include, inclusion->includes)
        if (inclusion_asks(include.entered))
            return true;
    return false;
}

bool asks_which_compiler(const Origins *origins)
{
    FOR_EACH (include, origins->forced)
        if (inclusion_asks(include.entered))
            return true;
    return inclusion_asks(origins->main);
}
