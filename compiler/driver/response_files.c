#include "driver/response_files.h"

#include "source/source_file.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NESTING = 32 };

// Copies one word to `out` without its quoting, and returns the text after it.
static const char *read_word(const char *text, char *out)
{
    char quote = '\0';
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == '\\' && text[1])
            *out++ = *++text;
        else if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            *out++ = *text;
    }
    return text;
}

TextList split_response_file(Arena *arena, const char *text)
{
    TextList words = {0};
    char *word = arena_allocate(arena, strlen(text) + 1);
    while (*(text += strspn(text, " \t\n\v\f\r"))) {
        text = read_word(text, word);
        LIST_PUSH(arena, words, word);
        word += strlen(word) + 1;
    }
    return words;
}

static bool expand(Arena *arena, Diagnostics *diagnostics, const TextList *words,
                   TextList *expanded, int depth)
{
    FOR_EACH (word, *words) {
        const char *text = word[0] == '@' ? read_source_file(arena, word + 1).text : NULL;
        // As in gcc, a word that names no readable file stands for itself.
        if (!text) {
            LIST_PUSH(arena, *expanded, word);
            continue;
        }
        if (depth == MAX_NESTING) {
            report_error(diagnostics, (Location){0}, "response file '%s' includes itself",
                         word + 1);
            return false;
        }
        TextList inner = split_response_file(arena, text);
        if (!expand(arena, diagnostics, &inner, expanded, depth + 1))
            return false;
    }
    return true;
}

bool expand_response_files(Arena *arena, Diagnostics *diagnostics, const TextList *words,
                           TextList *expanded)
{
    return expand(arena, diagnostics, words, expanded, 0);
}
