#include "source/raw_file.h"

typedef struct {
    Arena *arena;
    RawFile *file;
    size_t block;
    LIST(unsigned) branch_lines; // Of the open conditionals, above a 0 for the file itself.
} Scanner;

static LexemeList *copy_words(Arena *arena, const LexemeList *line, size_t first)
{
    LexemeList *words = NEW(arena, LexemeList);
    for (size_t i = first; i < line->count; i++)
        LIST_PUSH(arena, *words, line->items[i]);
    return words;
}

static void follow_conditional(Scanner *scanner, const char *name, unsigned line)
{
    bool is_inside = scanner->branch_lines.count > 1;
    if (strncmp(name, "if", 2) == 0)
        LIST_PUSH(scanner->arena, scanner->branch_lines, line);
    else if (is_inside && strncmp(name, "el", 2) == 0)
        LIST_LAST(scanner->branch_lines) = line;
    else if (is_inside && same_text(name, "endif"))
        scanner->branch_lines.count--;
}

static void add_directive(Scanner *scanner, const LexemeList *line, unsigned next_line)
{
    Arena *arena = scanner->arena;
    RawFile *file = scanner->file;
    RawToken token = {line->items[0], ROLE_DIRECTIVE, file->tokens.count, scanner->block++,
                      copy_words(arena, line, 0)};
    token.lexeme.end = LIST_LAST(*line).end;
    token.lexeme.end_line = LIST_LAST(*line).end_line;
    LIST_PUSH(arena, file->tokens, token);

    follow_conditional(scanner, word_at(line, 1), token.lexeme.line);
    bool is_marker = line->count > 1 && line->items[1].kind == TOKEN_NUMBER;
    if (is_marker || same_text(word_at(line, 1), "line"))
        LIST_PUSH(arena, file->line_directives,
                  (LineDirective){copy_words(arena, line, is_marker ? 1 : 2), token.lexeme.line,
                                  next_line, LIST_LAST(scanner->branch_lines)});
}

RawFile *raw_file_create(Arena *arena, SourceFile source)
{
    RawFile *file = NEW(arena, RawFile);
    file->source = source;
    Scanner scanner = {.arena = arena, .file = file};
    LIST_PUSH(arena, scanner.branch_lines, 0);
    Lexer lexer = lexer_start(arena, source.text, source.size);
    for (LexemeList line = {0}; lexer_read_line(&lexer, &line);) {
        if (same_text(word_at(&line, 0), "#")) {
            add_directive(&scanner, &line, lexer.line_after);
            continue;
        }
        size_t line_start = file->tokens.count;
        FOR_EACH (lexeme, line)
            LIST_PUSH(arena, file->tokens,
                      (RawToken){lexeme, ROLE_PLAIN, line_start, scanner.block, NULL});
    }
    return file;
}

static unsigned traits_of(const RawToken *token, const Macros *macros)
{
    return token->lexeme.kind == TOKEN_IDENTIFIER ? macro_traits(macros, token->lexeme.text) : 0;
}

// Marks what the macro at `name` may consume, and returns the token after that. Every further
// pair of parentheses counts, since an expansion can end with the name of another macro.
static size_t mark_arguments(RawFile *file, const Macros *macros, size_t name)
{
    unsigned traits = traits_of(&file->tokens.items[name], macros);
    if (!(traits & (MACRO_TAKES_ARGUMENTS | MACRO_OPENS_CALL)))
        return name + 1;
    int depth = (traits & MACRO_OPENS_CALL) != 0;
    size_t next = name + 1;
    for (; next < file->tokens.count; next++) {
        RawToken *token = &file->tokens.items[next];
        int change = nesting_change(token->lexeme.text);
        if (token->role == ROLE_DIRECTIVE || (depth == 0 && change <= 0))
            break;
        token->role = ROLE_ARGUMENT;
        depth += change;
    }
    return next;
}

void raw_file_find_macro_uses(RawFile *file, const Macros *macros)
{
    for (size_t i = 0; i < file->tokens.count;) {
        if (traits_of(&file->tokens.items[i], macros) & MACRO_EXISTS) {
            file->tokens.items[i].role = ROLE_MACRO;
            i = mark_arguments(file, macros, i);
        } else {
            i++;
        }
    }
}

size_t raw_file_find_line(const RawFile *file, unsigned line)
{
    size_t low = 0, high = file->tokens.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (file->tokens.items[middle].lexeme.end_line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *directive_name(const RawToken *token)
{
    return token->words ? word_at(token->words, 1) : "";
}
