// The tokens of an expansion are paired with the macro's arguments by a longest common
// subsequence. Those left over take the place of the macro's name.
#include "source/locations.h"

#include <stdint.h>

enum {
    LARGEST_TABLE = 1 << 16, // Larger expansions are paired greedily, to stay linear.
    GREEDY_REACH = 16,
    NAME_WEIGHT = 4, // Punctuation often matches by chance.
};

typedef struct {
    const RawFile *file;
    const Macros *macros;
    const RawToken *raw;
    Token *tokens;
    size_t raw_count, token_count;
    size_t next_raw, next_token; // What comes before these has been dealt with.
    size_t use;                  // The outermost macro name passed last.
} Pairing;

static Location location_of(const RawFile *file, const RawToken *token)
{
    return (Location){&file->source, token->lexeme.line, token->lexeme.column};
}

static bool is_macro_name(const Pairing *pairing, size_t raw)
{
    const Lexeme *lexeme = &pairing->raw[raw].lexeme;
    return lexeme->kind == TOKEN_IDENTIFIER && macro_traits(pairing->macros, lexeme->text);
}

// The parentheses around a macro's arguments are not those in its expansion.
static bool is_call_syntax(const Pairing *pairing, size_t raw)
{
    if (pairing->raw[raw].role != ROLE_ARGUMENT)
        return false;
    bool is_last = raw + 1 == pairing->raw_count || pairing->raw[raw + 1].role != ROLE_ARGUMENT;
    return is_last || raw == 0 || pairing->raw[raw - 1].role == ROLE_MACRO;
}

static unsigned weight(const Pairing *pairing, size_t raw, size_t token)
{
    const Lexeme *lexeme = &pairing->raw[raw].lexeme;
    if (!same_text(lexeme->text, pairing->tokens[token].text) || is_call_syntax(pairing, raw))
        return 0;
    return lexeme->kind == TOKEN_IDENTIFIER ? NAME_WEIGHT : 1;
}

// Passes over raw tokens and tokens that have no partner, up to the given ones.
static void skip_to(Pairing *pairing, size_t raw, size_t token)
{
    size_t name = pairing->next_raw;
    while (name < raw && !is_macro_name(pairing, name))
        name++;
    Location location = location_of(pairing->file, &pairing->raw[name < raw ? name : pairing->use]);
    for (; pairing->next_token < token; pairing->next_token++)
        pairing->tokens[pairing->next_token].location = location;
    for (; pairing->next_raw < raw; pairing->next_raw++)
        if (pairing->raw[pairing->next_raw].role == ROLE_MACRO)
            pairing->use = pairing->next_raw;
}

static void pair(Pairing *pairing, size_t raw, size_t token)
{
    skip_to(pairing, raw, token);
    pairing->tokens[token].location = location_of(pairing->file, &pairing->raw[raw]);
    pairing->next_raw++;
    pairing->next_token++;
}

static void pair_greedily(Pairing *pairing)
{
    for (size_t token = 0; token < pairing->token_count; token++) {
        size_t limit = pairing->next_raw + GREEDY_REACH;
        for (size_t raw = pairing->next_raw; raw < limit && raw < pairing->raw_count; raw++) {
            if (weight(pairing, raw, token)) {
                pair(pairing, raw, token);
                break;
            }
        }
    }
}

// Each cell becomes the best total weight from one raw token and one token onwards.
static void fill_table(const Pairing *pairing, uint16_t *table, size_t width)
{
    memset(table, 0, (pairing->raw_count + 1) * width * sizeof *table);
    for (size_t raw = pairing->raw_count; raw-- > 0;) {
        for (size_t token = pairing->token_count; token-- > 0;) {
            uint16_t *cell = &table[raw * width + token];
            unsigned paired = weight(pairing, raw, token) + cell[width + 1];
            unsigned unpaired = cell[1] > cell[width] ? cell[1] : cell[width];
            *cell = (uint16_t)(paired > unpaired ? paired : unpaired);
        }
    }
}

static void pair_optimally(Pairing *pairing)
{
    uint16_t table[LARGEST_TABLE];
    size_t width = pairing->token_count + 1;
    fill_table(pairing, table, width);
    for (size_t raw = 0, token = 0; raw < pairing->raw_count && token < pairing->token_count;) {
        const uint16_t *cell = &table[raw * width + token];
        unsigned gain = weight(pairing, raw, token);
        if (gain && *cell == gain + cell[width + 1])
            pair(pairing, raw++, token++);
        else if (*cell == cell[width])
            raw++;
        else
            token++;
    }
}

void locate_tokens(TokenStream *stream, const RawFile *file, Span span)
{
    Pairing pairing = {.file = file,
                       .macros = &stream->origins->macros,
                       .raw = &file->tokens.items[span.raw.start],
                       .tokens = &stream->tokens.items[span.tokens.start],
                       .raw_count = range_length(span.raw),
                       .token_count = range_length(span.tokens)};
    if (span.kind != SPAN_EXPANSION) {
        for (size_t i = 0; i < pairing.token_count; i++)
            pair(&pairing, i, i);
        return;
    }
    if ((pairing.raw_count + 1) * (pairing.token_count + 1) <= LARGEST_TABLE)
        pair_optimally(&pairing);
    else
        pair_greedily(&pairing);
    skip_to(&pairing, pairing.raw_count, pairing.token_count);
}
