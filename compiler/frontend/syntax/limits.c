// The depth of the syntax tree is bounded from the tokens alone, before anything recurses. Each
// operator of an expression counts as a level, and each `if` of a chain.
#include "frontend/syntax/limits.h"

#include "source/lexer.h"

enum { MAX_TOKENS = 4000000, MAX_DEPTH = 5000 };
// Its body is outlined, with a copy of all that the loops around it have captured.
enum { PARALLEL_LOOP_DEPTH = 100 };

// What stands between two brackets: statements, which commas divide into items.
typedef struct {
    size_t deepest; // Of the finished statements.
    size_t heads, open_dos, commas, deepest_item;
    size_t operators, inner; // Of the current item; `inner` is the depth within its brackets.
} Level;

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

// Commas are left out, because they may only divide an initialiser.
static size_t depth_of(const Level *level)
{
    return larger(level->deepest,
                  level->heads + larger(level->deepest_item, level->operators + level->inner));
}

static void end_item(Level *level)
{
    level->deepest_item = larger(level->deepest_item, level->operators + level->inner);
    level->operators = level->inner = 0;
}

static void end_statement(Level *level, const char *next)
{
    end_item(level);
    level->deepest = larger(level->deepest, level->heads + level->commas + level->deepest_item);
    level->commas = level->deepest_item = 0;
    if (level->open_dos && same_text(next, "while"))
        level->open_dos--;
    else if (!same_text(next, "else"))
        level->heads = level->open_dos = 0;
}

static void read_word(Level *level, const char *text, Keyword keyword)
{
    static const char *const heads[] = {"if", "for", "while", "do", "switch"};
    static const char *const operators[] = {"sizeof", "__alignof__", "__extension__", "__real__",
                                            "__imag__"};
    for (size_t i = 0; i < COUNT_OF(heads); i++)
        level->heads += same_text(text, heads[i]);
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        level->operators += same_text(text, operators[i]);
    level->open_dos += same_text(text, "do");
    level->heads += keyword == KEYWORD_FOR ? PARALLEL_LOOP_DEPTH : 0;
}

typedef LIST(Level) Levels;

static void close_level(Levels *levels, char bracket, const Token *next)
{
    if (bracket != '}')
        end_statement(&LIST_LAST(*levels), "");
    size_t depth = depth_of(&LIST_LAST(*levels)) + 1;
    levels->count--;
    Level *outer = &LIST_LAST(*levels);
    outer->inner = larger(outer->inner, depth);
    // A block ends its statement; a compound literal goes on with an operator.
    if (bracket == '}' && (next->kind == TOKEN_IDENTIFIER || same_text(next->text, "{")))
        end_statement(outer, next->text);
}

static void read_punctuator(Arena *arena, Levels *levels, const Token *token)
{
    Level *level = &LIST_LAST(*levels);
    char first = token->text[0];
    if (first == '(' || first == '[' || first == '{') {
        level->operators += first != '{';
        LIST_PUSH(arena, *levels, (Level){0});
    } else if (first == ')' || first == ']' || first == '}') {
        if (levels->count > 1)
            close_level(levels, first, token + 1);
    } else if (first == ';') {
        end_statement(level, token[1].text);
    } else if (first == ',') {
        end_item(level);
        level->commas++;
    } else {
        level->operators++;
    }
}

bool check_limits(Arena *arena, Diagnostics *diagnostics, const MarkedTokens *marked)
{
    const Token *tokens = marked->tokens.items;
    if (marked->library_start > MAX_TOKENS) {
        report_error(diagnostics, tokens[MAX_TOKENS - 1].location,
                     "this file has more than %d tokens once preprocessed; divide it", MAX_TOKENS);
        return false;
    }
    Levels levels = {0};
    LIST_PUSH(arena, levels, (Level){0});
    for (size_t i = 0; i < marked->library_start && tokens[i].kind != TOKEN_END; i++) {
        if (tokens[i].kind == TOKEN_PUNCTUATOR)
            read_punctuator(arena, &levels, &tokens[i]);
        else if (tokens[i].kind == TOKEN_IDENTIFIER)
            read_word(&LIST_LAST(levels), tokens[i].text, marked->keywords[i]);
        if (depth_of(&LIST_LAST(levels)) > MAX_DEPTH) {
            report_error(diagnostics, tokens[i].location,
                         "operators and statements nest more than %d deep here; divide this one",
                         MAX_DEPTH);
            return false;
        }
    }
    return true;
}
