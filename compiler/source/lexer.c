#include "source/lexer.h"

#include "source/source_file.h"

#include <ctype.h>
#include <stdlib.h>

// Longer spellings come first. A digraph is followed by the token it stands for.
static const char *const long_punctuators[][2] = {
    {"%:%:", "##"}, {"..."},     {"<<="},     {">>="},     {"->"},      {"++"},      {"--"}, {"<<"},
    {">>"},         {"<="},      {">="},      {"=="},      {"!="},      {"&&"},      {"||"}, {"*="},
    {"/="},         {"%="},      {"+="},      {"-="},      {"&="},      {"^="},      {"|="}, {"##"},
    {"::"},         {"<:", "["}, {":>", "]"}, {"<%", "{"}, {"%>", "}"}, {"%:", "#"},
};

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool is_name_character(char character)
{
    unsigned char byte = (unsigned char)character;
    return byte >= 0x80 || isalnum(byte) || byte == '_' || byte == '$';
}

// Like gcc, clang allows blanks between the backslash and the newline.
static size_t splice_length(const char *text)
{
    if (text[0] != '\\')
        return 0;
    size_t length = 1 + strspn(text + 1, " \t\f\v"), newline = newline_length(text + length);
    return newline ? length + newline : 0;
}

static const char *skip_splices(const char *text)
{
    for (size_t length; (length = splice_length(text));)
        text += length;
    return text;
}

// The character `distance` ahead once lines are spliced, or NUL.
static char peek(const Lexer *lexer, size_t distance)
{
    const char *text = skip_splices(lexer->text + lexer->offset);
    for (; distance > 0 && *text; distance--)
        text = skip_splices(text + 1);
    return *text;
}

static void pass_newline(Lexer *lexer, size_t length)
{
    lexer->offset += length;
    lexer->line_start = lexer->offset;
    lexer->line++;
}

static void pass_splices(Lexer *lexer)
{
    for (size_t length; (length = splice_length(lexer->text + lexer->offset));)
        pass_newline(lexer, length);
}

static void advance(Lexer *lexer, size_t count)
{
    for (; count > 0; count--) {
        pass_splices(lexer);
        size_t length = newline_length(lexer->text + lexer->offset);
        if (length)
            pass_newline(lexer, length);
        else if (lexer->offset < lexer->size)
            lexer->offset++;
    }
}

static bool at_end(const Lexer *lexer)
{
    return skip_splices(lexer->text + lexer->offset) == lexer->text + lexer->size;
}

static bool at_line_end(const Lexer *lexer)
{
    return at_end(lexer) || is_one_of(peek(lexer, 0), "\r\n");
}

static bool looking_at(const Lexer *lexer, const char *text)
{
    for (size_t i = 0; text[i]; i++)
        if (peek(lexer, i) != text[i])
            return false;
    return true;
}

static bool skip_comment(Lexer *lexer)
{
    if (looking_at(lexer, "//")) {
        while (!at_line_end(lexer))
            advance(lexer, 1);
        return true;
    }
    if (!looking_at(lexer, "/*"))
        return false;
    advance(lexer, 2);
    while (!at_end(lexer) && !looking_at(lexer, "*/"))
        advance(lexer, 1);
    advance(lexer, 2);
    return true;
}

// Returns whether a logical line ended.
static bool skip_space(Lexer *lexer)
{
    bool line_ended = false;
    while (!at_end(lexer)) {
        char character = peek(lexer, 0);
        if (!character || isspace((unsigned char)character))
            advance(lexer, 1);
        else if (!skip_comment(lexer))
            break;
        if (!line_ended && is_one_of(character, "\r\n")) {
            line_ended = true;
            lexer->line_after = lexer->line;
        }
    }
    if (!line_ended)
        lexer->line_after = lexer->line + 1;
    pass_splices(lexer);
    return line_ended;
}

// A lone quote, as in prose, takes the rest of its line. So it does in clang.
static TokenKind scan_literal(Lexer *lexer)
{
    char quote = peek(lexer, 0);
    advance(lexer, 1);
    while (!at_line_end(lexer)) {
        char character = peek(lexer, 0);
        advance(lexer, 1);
        if (character == quote)
            break;
        if (character == '\\' && !at_line_end(lexer))
            advance(lexer, 1);
    }
    return quote == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
}

static bool scan_literal_prefix(Lexer *lexer)
{
    size_t length = looking_at(lexer, "u8") ? 2 : is_one_of(peek(lexer, 0), "uUL");
    if (!is_one_of(peek(lexer, length), "\"'"))
        return false;
    advance(lexer, length);
    return true;
}

static TokenKind scan_number(Lexer *lexer)
{
    for (;;) {
        char character = peek(lexer, 0), following = peek(lexer, 1);
        bool is_exponent = is_one_of(character, "eEpP") && is_one_of(following, "+-");
        bool is_separator = character == '\'' && isxdigit((unsigned char)following);
        if (!is_separator && character != '.' && !is_name_character(character))
            return TOKEN_NUMBER;
        advance(lexer, is_exponent ? 2 : 1);
    }
}

static bool at_name_character(const Lexer *lexer)
{
    char character = peek(lexer, 0);
    return is_name_character(character) || (character == '\\' && is_one_of(peek(lexer, 1), "uU"));
}

// Returns the spelling of a punctuator that has several characters, otherwise NULL.
static const char *scan_punctuator(Lexer *lexer)
{
    char first = peek(lexer, 0);
    for (size_t i = 0; i < COUNT_OF(long_punctuators); i++) {
        const char *written = long_punctuators[i][0], *meant = long_punctuators[i][1];
        if (written[0] == first && looking_at(lexer, written)) {
            advance(lexer, strlen(written));
            return meant ? meant : written;
        }
    }
    advance(lexer, 1);
    return NULL;
}

static TokenKind scan_token(Lexer *lexer, const char **spelling)
{
    if (at_end(lexer))
        return TOKEN_END;
    if (scan_literal_prefix(lexer))
        return scan_literal(lexer);
    if (isdigit((unsigned char)peek(lexer, peek(lexer, 0) == '.')))
        return scan_number(lexer);
    if (!at_name_character(lexer)) {
        *spelling = scan_punctuator(lexer);
        return TOKEN_PUNCTUATOR;
    }
    while (at_name_character(lexer))
        advance(lexer, 1);
    return TOKEN_IDENTIFIER;
}

static void remove_splices(char *text)
{
    for (const char *from = skip_splices(text); *from; from = skip_splices(from + 1))
        *text++ = *from;
    *text = '\0';
}

static char *encode_utf8(char *out, unsigned long code)
{
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[trailing] | code >> 6 * trailing);
    while (trailing-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3F));
    return out;
}

// clang prints names in UTF-8, however they were written.
static void decode_universal_names(char *text)
{
    const char *from = text;
    while (*from) {
        size_t length = from[0] != '\\' ? 0 : from[1] == 'u' ? 4 : 8;
        if (length && strspn(from + 2, "0123456789abcdefABCDEF") >= length) {
            char digits[9] = {0};
            text = encode_utf8(text, strtoul(memcpy(digits, from + 2, length), NULL, 16));
            from += 2 + length;
        } else {
            *text++ = *from++;
        }
    }
    *text = '\0';
}

static const char *spell(const Lexer *lexer, const Lexeme *lexeme)
{
    size_t length = lexeme->end - lexeme->start;
    char *text = arena_copy_text(lexer->arena, lexer->text + lexeme->start, length);
    if (strchr(text, '\\')) {
        remove_splices(text);
        if (lexeme->kind == TOKEN_IDENTIFIER)
            decode_universal_names(text);
    }
    return text;
}

static Lexeme read_lexeme(Lexer *lexer)
{
    size_t previous_end = lexer->offset;
    Lexeme lexeme = {.starts_line = skip_space(lexer) || previous_end == 0};
    lexeme.follows_space = lexer->offset > previous_end;
    lexeme.start = lexer->offset;
    lexeme.line = lexer->line;
    lexeme.column = (unsigned)(lexer->offset - lexer->line_start) + 1;
    lexeme.kind = scan_token(lexer, &lexeme.text);
    lexeme.end = lexer->offset;
    lexeme.end_line = lexer->line;
    if (!lexeme.text)
        lexeme.text = spell(lexer, &lexeme);
    return lexeme;
}

Lexer lexer_start(Arena *arena, const char *text, size_t size)
{
    Lexer lexer = {.arena = arena, .text = text, .size = size, .line = 1};
    lexer.next = read_lexeme(&lexer);
    return lexer;
}

bool lexer_read_line(Lexer *lexer, LexemeList *line)
{
    line->count = 0;
    while (lexer->next.kind != TOKEN_END && (line->count == 0 || !lexer->next.starts_line)) {
        LIST_PUSH(lexer->arena, *line, lexer->next);
        lexer->next = read_lexeme(lexer);
    }
    return line->count > 0;
}

const char *word_at(const LexemeList *line, size_t index)
{
    return index < line->count ? line->items[index].text : "";
}

bool could_join(char left, char right)
{
    static const char operators[] = "+-*/%&|^<>=!:#.";
    if (is_name_character(left))
        return is_name_character(right) || is_one_of(right, "\"'") ||
               (right == '.' && isdigit((unsigned char)left)) ||
               (is_one_of(left, "eEpP") && is_one_of(right, "+-"));
    return (left == '.' && isdigit((unsigned char)right)) ||
           (is_one_of(left, operators) && is_one_of(right, operators));
}
