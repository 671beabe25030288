// Each macro that the compilers define differently is expanded to a *pattern*, with holes for its
// parameters. Whatever matches one means the same to clang as a use of that macro, whether or not
// it came from one.
#include "source/contractions.h"

enum { NO_PARAMETER = -1 };

typedef struct {
    const char *text; // Empty for a hole.
    int parameter;
} Piece;

typedef LIST(Piece) Pieces;

typedef struct {
    const char *name;
    bool has_parentheses;
    TextList parameters;
    Pieces body;
} Pattern;

typedef LIST(Pattern) Patterns;

struct Contractor {
    Arena *arena;
    const Reading *clang, *host;
    Map patterns; // Lists, by the longest reserved name in them.
};

static int bracket_change(const char *text)
{
    return is_among(text, " ( [ { ") - is_among(text, " ) ] } ");
}

// ==== Patterns ====

static int find_parameter(const Pattern *macro, const char *word)
{
    FOR_EACH (parameter, macro->parameters)
        if (same_text(parameter, word))
            return (int)parameter_index;
    return NO_PARAMETER;
}

// False unless the name is a macro of clang's that only substitutes a fixed number of arguments.
static bool read_macro(const Contractor *contractor, const char *name, Pattern *macro)
{
    const MacroHistory *history = map_find_text(&contractor->clang->macros, name);
    if (!history || !history->option)
        return false;
    const char *text = history->option + strlen("-D");
    Lexer lexer = lexer_start(contractor->arena, text, strlen(text));
    LexemeList words = {0};
    lexer_read_line(&lexer, &words);
    *macro = (Pattern){.name = name, .has_parentheses = same_text(word_at(&words, 1), "(")};
    bool is_in_body = false;
    FOR_EACH (word, words) {
        int parameter = find_parameter(macro, word.text);
        if (is_among(word.text, " # ## ... "))
            return false;
        if (is_in_body)
            LIST_PUSH(contractor->arena, macro->body,
                      (Piece){parameter == NO_PARAMETER ? word.text : "", parameter});
        else if (word_index > 0 && word.kind == TOKEN_IDENTIFIER)
            LIST_PUSH(contractor->arena, macro->parameters, word.text);
        is_in_body |= same_text(word.text, "=");
    }
    return true;
}

static void append(Arena *arena, Pieces *to, Pieces from)
{
    FOR_EACH (piece, from)
        LIST_PUSH(arena, *to, piece);
}

// The macros whose expansions are being read, innermost first.
typedef struct Active {
    const char *name;
    const struct Active *outer;
} Active;

static bool is_active(const Active *active, const char *name)
{
    return active && (same_text(active->name, name) || is_active(active->outer, name));
}

static Pieces expand(const Contractor *contractor, Pieces pieces, const Active *active);

// `*at` is the macro's name, and becomes the last piece of its use.
static Pieces substitute(const Contractor *contractor, const Pattern *macro, Pieces pieces,
                         size_t *at, const Active *active)
{
    Arena *arena = contractor->arena;
    Pieces *arguments = NEW_ARRAY(arena, Pieces, macro->parameters.count + 1);
    size_t count = 0;
    for (int depth = 0; macro->has_parentheses && *at + 1 < pieces.count;) {
        Piece piece = pieces.items[++*at];
        depth += nesting_change(piece.text);
        if (depth == 0)
            break;
        if (depth == 1 && is_among(piece.text, " ( , "))
            count++;
        else if (count <= macro->parameters.count)
            LIST_PUSH(arena, arguments[count - 1], piece);
    }
    Pieces result = {0};
    FOR_EACH (piece, macro->body)
        if (piece.parameter == NO_PARAMETER)
            LIST_PUSH(arena, result, piece);
        else
            append(arena, &result, expand(contractor, arguments[piece.parameter], active));
    return result;
}

static Pieces expand(const Contractor *contractor, Pieces pieces, const Active *active)
{
    Pieces result = {0};
    for (size_t i = 0; i < pieces.count; i++) {
        const char *name = pieces.items[i].text;
        bool is_called = i + 1 < pieces.count && same_text(pieces.items[i + 1].text, "(");
        Pattern macro;
        if (is_active(active, name) || !read_macro(contractor, name, &macro) ||
            (macro.has_parentheses && !is_called))
            LIST_PUSH(contractor->arena, result, pieces.items[i]);
        else
            append(contractor->arena, &result,
                   expand(contractor, substitute(contractor, &macro, pieces, &i, active),
                          &(Active){name, active}));
    }
    return result;
}

// A hole ends at the text that follows it, and every argument must be found.
static bool can_be_matched(const Pattern *pattern)
{
    const Pieces *body = &pattern->body;
    FOR_EACH (piece, *body)
        if (!*piece.text && (piece_index == 0 || piece_index + 1 == body->count ||
                             !*body->items[piece_index + 1].text))
            return false;
    for (int i = 0; i < (int)pattern->parameters.count; i++) {
        bool is_used = false;
        FOR_EACH (piece, *body)
            is_used |= piece.parameter == i;
        if (!is_used)
            return false;
    }
    return true;
}

static void add_pattern(Contractor *contractor, const char *name)
{
    Pattern pattern;
    if (!read_macro(contractor, name, &pattern))
        return;
    pattern.body = expand(contractor, pattern.body, &(Active){name, NULL});
    const char *key = "";
    FOR_EACH (piece, pattern.body)
        if (strncmp(piece.text, "__", 2) == 0 && strlen(piece.text) > strlen(key))
            key = piece.text;
    if (!*key || !can_be_matched(&pattern))
        return;
    Patterns *patterns = map_find_text(&contractor->patterns, key);
    if (!patterns)
        map_set_text(contractor->arena, &contractor->patterns, key,
                     patterns = NEW(contractor->arena, Patterns));
    LIST_PUSH(contractor->arena, *patterns, pattern);
}

// Other reserved names are the compilers' own business.
static bool is_for_programs(const char *name)
{
    return strncmp(name, "__", 2) != 0;
}

Contractor *contractor_create(Arena *arena, const Reading *clang, const Reading *host)
{
    Contractor *contractor = NEW(arena, Contractor);
    *contractor = (Contractor){.arena = arena, .clang = clang, .host = host};
    FOR_EACH (name, clang->macro_names) {
        const MacroHistory *own = map_find_text(&clang->macros, name),
                           *rival = map_find_text(&host->macros, name);
        if (is_for_programs(name) && (!rival || rival->hash != own->hash))
            add_pattern(contractor, name);
    }
    return contractor;
}

// ==== Matching ====

// Returns `end` if the hole does not end.
static size_t end_of_hole(const Token *tokens, size_t start, size_t end, const char *follower)
{
    for (int depth = 0; start < end && depth >= 0; start++) {
        if (depth == 0 && same_text(tokens[start].text, follower))
            return start;
        depth += bracket_change(tokens[start].text);
    }
    return end;
}

static bool agrees_with_earlier(const Token *tokens, const Contraction *contraction,
                                Substitution later)
{
    FOR_EACH (earlier, contraction->substitutions) {
        if (earlier.parameter != later.parameter)
            continue;
        if (range_length(earlier.tokens) != range_length(later.tokens))
            return false;
        for (size_t i = 0; i < range_length(later.tokens); i++)
            if (!same_text(tokens[earlier.tokens.start + i].text,
                           tokens[later.tokens.start + i].text))
                return false;
    }
    return true;
}

// Tries the pattern at the start of the range.
static bool match(Arena *arena, const Pattern *pattern, const Token *tokens, Range range,
                  Contraction *found)
{
    *found = (Contraction){pattern->name, pattern->has_parentheses, pattern->parameters.count,
                           .tokens = {range.start, range.start}};
    size_t *at = &found->tokens.end;
    FOR_EACH (piece, pattern->body) {
        if (piece.parameter == NO_PARAMETER) {
            if (*at == range.end || !same_text(tokens[*at].text, piece.text))
                return false;
            ++*at;
            continue;
        }
        Substitution hole = {
            (size_t)piece.parameter,
            {*at, end_of_hole(tokens, *at, range.end, pattern->body.items[piece_index + 1].text)}};
        if (!agrees_with_earlier(tokens, found, hole))
            return false;
        LIST_PUSH(arena, found->substitutions, hole);
        *at = hole.tokens.end;
    }
    return true;
}

// What is a macro for clang may be a function for the host compiler.
static bool host_knows(const Contractor *contractor, const char *name, const LexemeList *expansion)
{
    FOR_EACH (word, *expansion)
        if (same_text(word.text, name))
            return true;
    return map_find_text(&contractor->host->macros, name) != NULL;
}

static Patterns find_candidates(const Contractor *contractor, const Token *tokens, Range range,
                                const LexemeList *host_expansion)
{
    Patterns candidates = {0};
    Map seen = {0};
    for (size_t i = range.start; i < range.end; i++) {
        const Patterns *patterns = map_find_text(&contractor->patterns, tokens[i].text);
        if (!patterns || map_find_text(&seen, tokens[i].text))
            continue;
        map_set_text(contractor->arena, &seen, tokens[i].text, &seen);
        FOR_EACH (pattern, *patterns)
            if (host_knows(contractor, pattern.name, host_expansion))
                LIST_PUSH(contractor->arena, candidates, pattern);
    }
    return candidates;
}

// The longest pattern leaves the least of clang's text in the arguments.
void find_contractions(const Contractor *contractor, TokenStream *stream, Range tokens,
                       const LexemeList *host_expansion)
{
    Arena *arena = contractor->arena;
    Patterns candidates = find_candidates(contractor, stream->tokens.items, tokens, host_expansion);
    for (; tokens.start < tokens.end; tokens.start++) {
        size_t longest = 0;
        Contraction found;
        FOR_EACH (pattern, candidates)
            if (pattern.body.count > longest &&
                match(arena, &pattern, stream->tokens.items, tokens, &found)) {
                longest = pattern.body.count;
                stream->origins->tokens.items[tokens.start].contraction =
                    memcpy(NEW(arena, Contraction), &found, sizeof found);
            }
    }
}
