#include "source/readings.h"

#include "source/contractions.h"
#include "source/directives.h"

#include <stdlib.h>

static Conditional conditional_of(const Choice *choice)
{
    return choice->file->conditionals.items[choice->conditional];
}

Outcome **find_outcomes(const Readings *readings, const Reading *reading)
{
    Arena *arena = readings->arena;
    Outcome **outcomes = NEW_ARRAY(arena, Outcome *, readings->probe.files.count);
    FOR_EACH (file, readings->probe.files) {
        outcomes[file_index] = NEW_ARRAY(arena, Outcome, file->conditionals.count);
        FOR_EACH (conditional, file->conditionals)
            outcomes[file_index][conditional_index] =
                (Outcome){NOT_REACHED, false, NEW_ARRAY(arena, bool, conditional.count)};
    }
    FOR_EACH (choice, readings->probe.choices) {
        Outcome *outcome = &outcomes[choice.file->index][choice.conditional];
        int branch = branch_taken(reading, &choice);
        if (branch == NOT_REACHED)
            continue;
        outcome->varies |= outcome->branch != NOT_REACHED && outcome->branch != branch;
        outcome->branch = branch;
        if (branch != NO_BRANCH)
            outcome->is_run[branch] = true;
    }
    return outcomes;
}

static bool is_disputed(const Readings *readings, const Choice *choice)
{
    int host = branch_taken(&readings->host, choice),
        clang = branch_taken(&readings->clang, choice);
    return host != clang && host != NOT_REACHED && clang != NOT_REACHED;
}

static void blank(char *text, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        if (text[i] != '\n' && text[i] != '\r')
            text[i] = ' ';
}

static void keep_only_branch(char *text, const Choice *choice, int branch)
{
    const RawToken *raw = choice->file->raw->tokens.items;
    Conditional conditional = conditional_of(choice);
    FOR_EACH (directive, conditional) {
        bool ends_there = (int)directive_index == branch || directive == LIST_LAST(conditional);
        size_t last = ends_there ? directive : conditional.items[directive_index + 1];
        blank(text, raw[directive].lexeme.start, raw[last].lexeme.end);
    }
}

DecidedFiles decide_conditionals(const Readings *readings)
{
    Arena *arena = readings->arena;
    Outcome **outcomes = find_outcomes(readings, &readings->host);
    char **texts = NEW_ARRAY(arena, char *, readings->probe.files.count);
    DecidedFiles decided = {0};
    FOR_EACH (choice, readings->probe.choices) {
        const ProbedFile *file = choice.file;
        Outcome outcome = outcomes[file->index][choice.conditional];
        if (!is_disputed(readings, &choice))
            continue;
        if (!outcome.varies && !is_include_guard(file->raw, conditional_of(&choice))) {
            if (!texts[file->index]) {
                texts[file->index] =
                    arena_copy_text(arena, file->raw->source.text, file->raw->source.size);
                LIST_PUSH(arena, decided, (DecidedFile){file, texts[file->index]});
            }
            keep_only_branch(texts[file->index], &choice, outcome.branch);
        }
        // From here on, the probe may hold other headers than the host would have read.
        if (encloses_directive(file->raw, conditional_of(&choice), "include"))
            break;
    }
    return decided;
}

TextList find_missing_macros(const Readings *readings)
{
    TextList options = {0};
    FOR_EACH (choice, readings->probe.choices)
        if (is_disputed(readings, &choice))
            return options;
    Map known = {0}; // What is a macro for one compiler may be a function for the other.
    FOR_EACH (token, readings->stream->tokens) {
        const MacroHistory *macro = token.kind == TOKEN_IDENTIFIER
                                        ? map_find_text(&readings->host.macros, token.text)
                                        : NULL;
        if (!macro || !macro->option || map_find_text(&known, token.text) ||
            map_find_text(&readings->clang.macros, token.text))
            continue;
        map_set_text(readings->arena, &known, token.text, &known);
        if (!token.in_system_header)
            LIST_PUSH(readings->arena, options, macro->option);
    }
    return options;
}

static void add_dispute(const Readings *readings, Dispute dispute)
{
    LIST_PUSH(readings->arena, readings->stream->disputes, dispute);
}

static Location locate(const RawFile *file, size_t token)
{
    Lexeme lexeme = file->tokens.items[token].lexeme;
    return (Location){&file->source, lexeme.line, lexeme.column};
}

static void dispute_choice(const Readings *readings, const Choice *choice)
{
    static const char *const lasting[] = {"define", "undef", "include", "pragma"};
    const RawFile *file = choice->file->raw;
    Dispute dispute = {"the host compiler takes another branch of this than clang can",
                       locate(file, conditional_of(choice).items[0]), choice->tokens,
                       REACHES_DEFINITION};
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        if (encloses_directive(file, conditional_of(choice), lasting[i]))
            dispute.reach = REACHES_FILE;
    add_dispute(readings, dispute);
}

static bool is_in_library(const Readings *readings, const char *path)
{
    FOR_EACH (folder, readings->library_folders)
        if (strncmp(path, folder, strlen(folder)) == 0)
            return true;
    return false;
}

// What is among the names that a use of a macro may lead to.
typedef enum {
    LEADS_TO_SYNONYM = 1 << 0,  // A trusted macro that each compiler spells in its own way.
    LEADS_TO_RIVAL = 1 << 1,    // One that may mean something else to each.
    LEADS_TO_MOMENT = 1 << 2,   // One that may change from one compilation to the next.
    LEADS_TO_COMPILER = 1 << 3, // A rival that names the compiler or its version.
} Lead;

static bool changes_with_compilation(const char *name)
{
    static const char *names[] = {"__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__",
                                  "__INCLUDE_LEVEL__"};
    return name[0] == '_' && contains_text(&(TextList){names, COUNT_OF(names), 0}, name);
}

static unsigned find_leads(const Readings *readings, const char *name, Map *seen)
{
    if (changes_with_compilation(name))
        return LEADS_TO_MOMENT;
    if (names_compiler(name))
        return LEADS_TO_RIVAL | LEADS_TO_COMPILER;
    const MacroHistory *macros[] = {map_find_text(&readings->host.macros, name),
                                    map_find_text(&readings->clang.macros, name)};
    if ((!macros[0] && !macros[1]) || map_find_text(seen, name))
        return 0;
    map_set_text(readings->arena, seen, name, seen);
    bool differs = !macros[0] || !macros[1] || macros[0]->hash != macros[1]->hash;
    unsigned leads = 0;
    for (size_t i = 0; i < COUNT_OF(macros); i++) {
        if (!macros[i])
            continue;
        if (differs)
            leads |= is_in_library(readings, macros[i]->path) ? LEADS_TO_RIVAL : LEADS_TO_SYNONYM;
        FOR_EACH (word, macros[i]->words)
            leads |= find_leads(readings, word, seen);
    }
    return leads;
}

static bool is_literal(TokenKind kind)
{
    return kind == TOKEN_NUMBER || kind == TOKEN_STRING || kind == TOKEN_CHARACTER;
}

// Returns false, changing nothing, if more than literals differ.
static bool adopt_literals(const Readings *readings, Range range, const LexemeList *expansion)
{
    Token *tokens = readings->stream->tokens.items;
    IndexList pairs = {0};
    for (size_t i = range.start; i < range.end; i++)
        if (tokens[i].kind != TOKEN_PRAGMA)
            LIST_PUSH(readings->arena, pairs, i);
    if (pairs.count != expansion->count)
        return false;
    FOR_EACH (token, pairs) {
        Lexeme host = expansion->items[token_index];
        if (host.kind != tokens[token].kind ||
            !(is_literal(host.kind) || same_text(host.text, tokens[token].text)))
            return false;
    }
    FOR_EACH (token, pairs)
        tokens[token].text = expansion->items[token_index].text;
    return true;
}

static void reconcile_use(const Readings *readings, const Contractor *contractor, MacroUse use,
                          const LexemeList *expansion)
{
    Range raw = use.span->raw, tokens = use.span->tokens;
    Map seen = {0};
    unsigned leads = 0;
    for (size_t i = raw.start; i < raw.end; i++)
        leads |= find_leads(readings, use.file->tokens.items[i].lexeme.text, &seen);
    Location location = locate(use.file, raw.start);
    if (leads & LEADS_TO_MOMENT)
        add_dispute(readings, (Dispute){"this macro may have another value in each compilation",
                                        location, tokens, REACHES_CODE});
    if (adopt_literals(readings, tokens, expansion))
        return;
    for (size_t i = tokens.start; i < tokens.end; i++)
        readings->stream->origins->tokens.items[i].is_clangs_answer = leads & LEADS_TO_COMPILER;
    find_contractions(contractor, readings->stream, tokens, expansion);
    if (leads & LEADS_TO_RIVAL || !(leads & LEADS_TO_SYNONYM))
        add_dispute(readings, (Dispute){"the host compiler expands this otherwise than clang does",
                                        location, tokens, REACHES_DEFINITION});
}

static bool is_read_differently(const Readings *readings, const char *path)
{
    const ForeignHeader *host = map_find_text(&readings->host.headers_by_path, path),
                        *clang = map_find_text(&readings->clang.headers_by_path, path);
    return clang && is_in_library(readings, path) && (!host || host->hash != clang->hash);
}

// Tasks may call their inline functions.
static void dispute_libraries(const Readings *readings)
{
    const TokenStream *stream = readings->stream;
    for (size_t start = 0, end = 0; start < stream->tokens.count; start = end) {
        Location location = stream->tokens.items[start].location;
        while (end < stream->tokens.count &&
               stream->tokens.items[end].location.file == location.file)
            end++;
        if (location.file && is_read_differently(readings, location.file->path))
            add_dispute(readings,
                        (Dispute){"the host compiler reads this header otherwise than clang does",
                                  location,
                                  {start, end},
                                  REACHES_CODE});
    }
}

static void identify_host(const Readings *readings)
{
    TokenStream *stream = readings->stream;
    const MacroHistory *version = map_find_text(&readings->host.macros, "__GNUC__");
    stream->host_is_clang = map_find_text(&readings->host.macros, "__clang__");
    if (!stream->host_is_clang && version && version->words.count)
        stream->gcc_version = (int)strtol(version->words.items[0], NULL, 10);
}

void reconcile_readings(const Readings *readings)
{
    identify_host(readings);
    if (!readings->is_known) {
        add_dispute(readings, (Dispute){"the host compiler's reading of this file is unknown",
                                        .reach = REACHES_FILE});
        return;
    }
    // As when a wrapper adds an option.
    if (!map_find_text(&readings->host.macros, "__CHAR_UNSIGNED__") !=
        !map_find_text(&readings->clang.macros, "__CHAR_UNSIGNED__"))
        add_dispute(readings, (Dispute){"the host compiler's 'char' has another sign than clang's",
                                        .reach = REACHES_FILE});
    FOR_EACH (choice, readings->probe.choices)
        if (is_disputed(readings, &choice))
            dispute_choice(readings, &choice);
    const Contractor *contractor =
        contractor_create(readings->arena, &readings->clang, &readings->host);
    FOR_EACH (use, readings->probe.uses)
        reconcile_use(readings, contractor, use, &readings->host.expansions[use_index]);
    dispute_libraries(readings);
}
