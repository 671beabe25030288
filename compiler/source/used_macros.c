// The text is read in order, and each word uses the definitions that may be in force there. Where
// the moment of a use is unknown, the name is *pinned*, and keeps all its definitions.
#include "source/used_macros.h"

#include <ctype.h>

typedef struct {
    const RawToken *directive; // A #define or an #undef; NULL for an option.
    bool *is_used;
} Definition;

typedef struct {
    LIST(Definition) in_force; // Several after a conditional that may go either way.
    size_t last_read;          // The `change_count` at its latest use.
} Name;

typedef struct {
    Arena *arena;
    const Readings *readings;
    bool **is_dropped, **is_used; // By file, and then by raw token.
    Map used, pinned;             // Sets of macros.
    Map pieces;                   // A set of the words that ## may join.
    TextList candidates;          // The macros that the user defines.
    Map names;
    size_t change_count;
} Finder;

// NULL unless the token is a #define or an #undef.
static const char *macro_of(const RawToken *token)
{
    const char *name = directive_name(token);
    return same_text(name, "define") || same_text(name, "undef") ? word_at(token->words, 2) : NULL;
}

static void add_to(Finder *finder, Map *set, const char *word)
{
    map_set_text(finder->arena, set, word, finder);
}

// ==== Names that are used at an unknown moment ====

static void pin(Finder *finder, const char *name)
{
    const MacroHistory *macros[] = {map_find_text(&finder->readings->host.macros, name),
                                    map_find_text(&finder->readings->clang.macros, name)};
    if ((!macros[0] && !macros[1]) || map_find_text(&finder->pinned, name))
        return;
    add_to(finder, &finder->pinned, name);
    add_to(finder, &finder->used, name);
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        for (size_t k = 0; macros[i] && k < macros[i]->words.count; k++) {
            add_to(finder, &finder->pieces, macros[i]->words.items[k]);
            pin(finder, macros[i]->words.items[k]);
        }
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

// Also within strings.
static void pin_mentions(Finder *finder, const char *text, size_t size)
{
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (is_name_character(text[end]))
            end++;
        if (map_find(&finder->readings->host.macros, text + start, end - start) &&
            !map_find(&finder->pinned, text + start, end - start))
            pin(finder, arena_copy_text(finder->arena, text + start, end - start));
    }
}

static void read_foreign_header(Finder *finder, FileSupplier supplier, const char *path)
{
    SourceFile header = supplier.read(supplier.context, path);
    if (!header.text)
        return;
    Lexer lexer = lexer_start(finder->arena, header.text, header.size);
    for (LexemeList line = {0}; lexer_read_line(&lexer, &line);)
        FOR_EACH (word, line)
            pin_mentions(finder, word.text, strlen(word.text));
}

// Macros such as __LINE__ make numbers that stand nowhere in the text.
static bool may_be_pasted(const Finder *finder, const char *name)
{
    size_t length = strlen(name);
    bool *is_joint = NEW_ARRAY(finder->arena, bool, length + 1);
    is_joint[0] = true;
    for (size_t start = 0; start < length; start++)
        for (size_t end = start + 1; is_joint[start] && end <= length; end++)
            is_joint[end] |=
                (end - start < length && map_find(&finder->pieces, name + start, end - start)) ||
                (end == start + 1 && isdigit((unsigned char)name[start]));
    return is_joint[length];
}

static void pin_pasted_names(Finder *finder)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (name, finder->candidates)
            if (!map_find_text(&finder->pinned, name) && may_be_pasted(finder, name)) {
                pin(finder, name);
                add_to(finder, &finder->pinned, name);
                add_to(finder, &finder->used, name);
                has_grown = true;
            }
    }
}

// ==== Uses in the user's text ====

static void read_word(Finder *finder, const char *word)
{
    add_to(finder, &finder->pieces, word);
    Name *name = map_find_text(&finder->names, word);
    if (!name && strncmp(word, "__", 2) == 0)
        pin(finder, word); // What the compiler defines may be pasted too.
    if (!name || name->last_read == finder->change_count)
        return;
    name->last_read = finder->change_count;
    add_to(finder, &finder->used, word);
    FOR_EACH (definition, name->in_force) {
        if (!definition.directive) {
            pin(finder, word);
            continue;
        }
        *definition.is_used = true;
        for (size_t i = 3; i < definition.directive->words->count; i++)
            read_word(finder, word_at(definition.directive->words, i));
    }
}

static Name *change_name(Finder *finder, const char *macro)
{
    Name *name = map_find_text(&finder->names, macro);
    if (!name) {
        map_set_text(finder->arena, &finder->names, macro, name = NEW(finder->arena, Name));
        LIST_PUSH(finder->arena, finder->candidates, macro);
    }
    finder->change_count++;
    return name;
}

static void read_token(Finder *finder, const RawToken *token, bool *is_used, bool is_certain)
{
    if (macro_of(token)) {
        Name *name = change_name(finder, macro_of(token));
        name->in_force.count = is_certain ? 0 : name->in_force.count;
        LIST_PUSH(finder->arena, name->in_force, (Definition){token, is_used});
    } else if (token->words) {
        // An include guard is also tested where clang does not enter the file.
        FOR_EACH (word, *token->words)
            (is_conditional_directive(token) ? pin : read_word)(finder, word.text);
    } else {
        read_word(finder, token->lexeme.text);
    }
}

// An include guard of a file that is read once hides nothing.
static bool is_read_whole(const ProbedFile *file, size_t directive)
{
    return file->inclusion_count == 1 && file->conditionals.count > 0 &&
           file->conditionals.items[0].items[0] == directive &&
           is_include_guard(file->raw, file->conditionals.items[0]);
}

static void read_inclusion(Finder *finder, const Inclusion *inclusion, bool is_certain)
{
    if (!inclusion)
        return;
    const ProbedFile *file = probed_file(&finder->readings->probe, inclusion->file);
    size_t include = 0;
    int depth = 0; // Of the conditionals that are kept.
    FOR_EACH (token, file->raw->tokens) {
        const Inclusion *entered = NULL;
        if (include < inclusion->includes.count &&
            inclusion->includes.items[include].directive == token_index)
            entered = inclusion->includes.items[include++].entered;
        if (finder->is_dropped[file->index][token_index])
            continue;
        depth += strncmp(directive_name(&token), "if", 2) == 0 && !is_read_whole(file, token_index);
        depth -= depth > 0 && same_text(directive_name(&token), "endif");
        read_token(finder, &file->raw->tokens.items[token_index],
                   &finder->is_used[file->index][token_index], is_certain && depth == 0);
        read_inclusion(finder, entered, is_certain && depth == 0);
    }
}

// `#pragma pop_macro("NAME")` brings an old definition back, and may come from a macro.
static void pin_saved_names(Finder *finder, const ProbedFile *file)
{
    const char *text = file->raw->source.text;
    for (const char *at = text; (at = strstr(at, "pop_macro")); at++) {
        size_t length = strcspn(at, ")\n");
        bool is_literal = memchr(at, '"', length) != NULL;
        pin_mentions(finder, at, length);
        FOR_EACH (name, finder->candidates)
            if (!is_literal && map_find_text(&finder->pieces, name))
                pin(finder, name);
    }
}

// An #undef stays with any use of its name, since it may part two definitions.
static void drop_directives(const Finder *finder, const ProbedFile *file)
{
    // <clunk/mpi.h>, which only the host's code includes, uses more of these.
    if (same_text(basename(file->raw->source.path), "mpi.h"))
        return;
    FOR_EACH (token, file->raw->tokens) {
        const char *macro = macro_of(&token);
        if (!macro || finder->is_used[file->index][token_index])
            continue;
        bool is_definition = same_text(directive_name(&token), "define");
        finder->is_dropped[file->index][token_index] |=
            !map_find_text(is_definition ? &finder->pinned : &finder->used, macro);
    }
}

Map drop_unused_macros(const Readings *readings, bool **is_dropped, const TextList *command_macros,
                       FileSupplier supplier)
{
    Arena *arena = readings->arena;
    Finder finder = {arena, readings, is_dropped,
                     .is_used = NEW_ARRAY(arena, bool *, readings->probe.files.count)};
    FOR_EACH (file, readings->probe.files)
        finder.is_used[file_index] = NEW_ARRAY(arena, bool, file->raw->tokens.count);
    FOR_EACH (macro, *command_macros) {
        Name *name = change_name(&finder, macro);
        LIST_PUSH(arena, name->in_force, (Definition){0});
    }
    FOR_EACH (include, readings->stream->origins->forced)
        read_inclusion(&finder, include.entered, true);
    read_inclusion(&finder, readings->stream->origins->main, true);

    FOR_EACH (header, readings->host.headers)
        read_foreign_header(&finder, supplier, header->path);
    FOR_EACH (header, readings->clang.headers)
        if (!map_find_text(&readings->host.headers_by_path, header->path))
            read_foreign_header(&finder, supplier, header->path);
    FOR_EACH (file, readings->probe.files)
        pin_saved_names(&finder, file);
    pin_pasted_names(&finder);
    FOR_EACH (file, readings->probe.files)
        drop_directives(&finder, file);
    return finder.used;
}
