// A conditional is *disputed* if it asks which compiler reads it. So is a macro that is defined
// under one, or that uses a disputed macro.
#include "source/unseen.h"

#include "source/directives.h"

typedef struct {
    size_t first_token, first_name;
    bool is_disputed;
} Conditional;

typedef LIST(const LexemeList *) Definitions;

typedef struct {
    Arena *arena;
    const TokenStream *stream;
    Map definitions; // By name, from every branch.
    Map disputed;    // A set of macros.
    bool has_grown;  // That set, during this pass.
    LIST(Conditional) open;
    size_t next_token;
    UnseenNames names;
} Finder;

enum { NAME_INDEX = 2 };

static bool is_under_dispute(const Finder *finder)
{
    return finder->open.count && LIST_LAST(finder->open).is_disputed;
}

static bool mentions_dispute(const Finder *finder, const LexemeList *words)
{
    for (size_t i = NAME_INDEX; i < words->count; i++)
        if (tells_compilers_apart(words, i) || map_find_text(&finder->disputed, word_at(words, i)))
            return true;
    return false;
}

static void read_definition(Finder *finder, const LexemeList *words)
{
    const char *name = word_at(words, NAME_INDEX);
    Definitions *definitions = map_find_text(&finder->definitions, name);
    if (!definitions)
        map_set_text(finder->arena, &finder->definitions, name,
                     definitions = NEW(finder->arena, Definitions));
    LIST_PUSH(finder->arena, *definitions, words);
    if (!map_find_text(&finder->disputed, name) &&
        (is_under_dispute(finder) || mentions_dispute(finder, words))) {
        map_set_text(finder->arena, &finder->disputed, name, finder);
        finder->has_grown = true;
    }
}

static void close_conditional(Finder *finder)
{
    Conditional conditional = finder->open.items[--finder->open.count];
    for (size_t i = conditional.first_name; i < finder->names.count; i++) {
        UnseenName *name = &finder->names.items[i];
        if (name->raw && !name->tokens.end)
            name->tokens = (Range){conditional.first_token, finder->next_token};
    }
}

static void read_directive(Finder *finder, const RawToken *directive)
{
    const char *name = directive_name(directive);
    if (same_text(name, "define") || same_text(name, "undef"))
        read_definition(finder, directive->words);
    bool opens = strncmp(name, "if", 2) == 0;
    if (opens)
        LIST_PUSH(finder->arena, finder->open,
                  (Conditional){finder->next_token, finder->names.count, is_under_dispute(finder)});
    if (!finder->open.count)
        return;
    if (opens || strncmp(name, "el", 2) == 0)
        LIST_LAST(finder->open).is_disputed |= mentions_dispute(finder, directive->words);
    else if (same_text(name, "endif"))
        close_conditional(finder);
}

static const char *raw_text(const RawFile *file, size_t index)
{
    return index < file->tokens.count ? file->tokens.items[index].lexeme.text : "";
}

static bool is_only_a_base(const RawFile *file, size_t index)
{
    return same_text(raw_text(file, index + 1), "[") || same_text(raw_text(file, index + 1), "->");
}

static bool is_member(const RawFile *file, size_t index)
{
    return same_text(raw_text(file, index - 1), ".") || same_text(raw_text(file, index - 1), "->");
}

static bool changes_operand(const char *text)
{
    size_t length = strlen(text);
    return same_text(text, "++") || same_text(text, "--") ||
           (length && text[length - 1] == '=' && !(length == 2 && strchr("=!<>", *text)));
}

// A string before it is the constraint of an operand in assembly code.
static bool may_be_written(const RawFile *file, size_t index)
{
    size_t before = index - 1, after = index + 1;
    while (same_text(raw_text(file, before), "(") && same_text(raw_text(file, after), ")"))
        before--, after++;
    const char *left = raw_text(file, before);
    return changes_operand(raw_text(file, after)) || same_text(left, "&") ||
           same_text(left, "++") || same_text(left, "--") || *left == '"';
}

static bool is_parameter(const LexemeList *definition, const char *name)
{
    if (!same_text(word_at(definition, NAME_INDEX + 1), "(") ||
        definition->items[NAME_INDEX + 1].follows_space)
        return false;
    for (size_t i = NAME_INDEX + 2; i < definition->count && *word_at(definition, i) != ')'; i++)
        if (same_text(word_at(definition, i), name))
            return true;
    return false;
}

// Also what the name may expand to. `known` holds those that are not to be added.
static void add_name(Finder *finder, UnseenName name, Map *known)
{
    if (map_find_text(known, name.text))
        return;
    map_set_text(finder->arena, known, name.text, finder);
    LIST_PUSH(finder->arena, finder->names, name);
    const Definitions *definitions = map_find_text(&finder->definitions, name.text);
    for (size_t i = 0; definitions && i < definitions->count; i++) {
        const LexemeList *words = definitions->items[i];
        for (size_t k = NAME_INDEX + 1; k < words->count; k++) {
            name.text = word_at(words, k);
            name.may_be_written = true;
            if (words->items[k].kind == TOKEN_IDENTIFIER && !is_parameter(words, name.text))
                add_name(finder, name, known);
        }
    }
}

static UnseenName name_at(const RawFile *file, size_t index)
{
    Lexeme lexeme = file->tokens.items[index].lexeme;
    return (UnseenName){.text = lexeme.text,
                        .location = {&file->source, lexeme.line, lexeme.column}};
}

static void read_skipped_token(Finder *finder, const RawFile *file, size_t index)
{
    const RawToken *token = &file->tokens.items[index];
    if (!finder->open.count || token->lexeme.kind != TOKEN_IDENTIFIER || is_member(file, index))
        return;
    UnseenName name = name_at(file, index);
    name.raw = token;
    name.is_disputed = is_under_dispute(finder);
    // clang has not read the definitions that it skipped, so the roles do not show all macro uses.
    bool may_be_argument = token->role == ROLE_ARGUMENT;
    for (size_t i = token->line_start; i < index; i++)
        may_be_argument |= map_find_text(&finder->disputed, raw_text(file, i)) != NULL;
    name.may_be_written =
        !is_only_a_base(file, index) && (may_be_argument || may_be_written(file, index));
    add_name(finder, name, &(Map){0});
}

// Another definition may use what clang's has left out.
static void read_macro_use(Finder *finder, const RawFile *file, const Span *span)
{
    bool is_disputed = false;
    for (size_t i = span->raw.start; i < span->raw.end; i++)
        is_disputed |= map_find_text(&finder->disputed, raw_text(file, i)) != NULL;
    if (!is_disputed)
        return;
    Map known = {0};
    for (size_t i = span->tokens.start; i < span->tokens.end; i++)
        map_set_text(finder->arena, &known, finder->stream->tokens.items[i].text, finder);
    // Those that may be written go first, since each name is added once.
    for (int is_written = 1; is_written >= 0; is_written--)
        for (size_t i = span->raw.start; i < span->raw.end; i++) {
            UnseenName name = name_at(file, i);
            name.tokens =
                (Range){finder->next_token, finder->next_token + range_length(span->tokens)};
            name.is_disputed = true;
            name.may_be_written = !is_only_a_base(file, i);
            if (file->tokens.items[i].lexeme.kind == TOKEN_IDENTIFIER && !is_member(file, i) &&
                name.may_be_written == is_written)
                add_name(finder, name, &known);
        }
}

static void read_inclusion(Finder *finder, const Inclusion *inclusion)
{
    if (!inclusion)
        return;
    const RawFile *file = inclusion->file;
    const Span *span = inclusion->spans.items;
    size_t spans_left = inclusion->spans.count, include = 0;
    for (size_t i = 0; i < file->tokens.count; i++) {
        if (spans_left && span->raw.start == i) {
            if (range_length(span->tokens))
                finder->next_token = span->tokens.start;
            if (span->kind == SPAN_EXPANSION)
                read_macro_use(finder, file, span);
            finder->next_token += range_length(span->tokens);
            i = span->raw.end - 1;
            span++, spans_left--;
        } else if (include < inclusion->includes.count &&
                   inclusion->includes.items[include].directive == i) {
            read_inclusion(finder, inclusion->includes.items[include++].entered);
        } else if (file->tokens.items[i].role == ROLE_DIRECTIVE) {
            read_directive(finder, &file->tokens.items[i]);
        } else {
            read_skipped_token(finder, file, i);
        }
    }
}

UnseenNames find_unseen_names(Arena *arena, const TokenStream *stream)
{
    Finder finder = {.arena = arena, .stream = stream};
    // A macro may use one that is defined after it.
    do {
        finder = (Finder){.arena = arena, .stream = stream, .disputed = finder.disputed};
        FOR_EACH (include, stream->origins->forced)
            read_inclusion(&finder, include.entered);
        read_inclusion(&finder, stream->origins->main);
    } while (finder.has_grown);
    return finder.names;
}
