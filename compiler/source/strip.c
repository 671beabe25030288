#include "source/strip.h"

#include "source/used_macros.h"
#include "support/writer.h"

typedef struct {
    Arena *arena;
    const Readings *readings;
    bool **is_dropped; // By file, and then by raw token.
} Stripper;

static void drop_tokens(bool *is_dropped, size_t start, size_t end)
{
    memset(is_dropped + start, true, end - start);
}

// A conditional stays only if it may go another way in another inclusion, or for another compiler.
static void drop_skipped_text(Stripper *stripper)
{
    const Readings *readings = stripper->readings;
    Outcome **hosts = find_outcomes(readings, &readings->host),
            **clangs = find_outcomes(readings, &readings->clang);
    FOR_EACH (file, readings->probe.files) {
        bool *is_dropped = stripper->is_dropped[file_index] =
            NEW_ARRAY(stripper->arena, bool, file->raw->tokens.count);
        for (size_t i = 0; !file->is_ours && i < file->conditionals.count; i++) {
            Conditional conditional = file->conditionals.items[i];
            Outcome host = hosts[file_index][i], clang = clangs[file_index][i];
            bool is_settled = !host.varies && !clang.varies && host.branch == clang.branch &&
                              !is_include_guard(file->raw, conditional);
            FOR_EACH (directive, conditional) {
                size_t branch = directive_index;
                is_dropped[directive] |= is_settled;
                if (branch + 1 < conditional.count && !host.is_run[branch] && !clang.is_run[branch])
                    drop_tokens(is_dropped, directive + 1, conditional.items[branch + 1]);
            }
        }
    }
}

typedef struct {
    FILE *out;
    const char *text;
    unsigned line;
    size_t offset; // Where the output is level with the text.
} Printer;

static void print_lexeme(Printer *printer, const Lexeme *lexeme)
{
    if (printer->line < lexeme->line)
        printer->offset = lexeme->start - (lexeme->column - 1);
    const char *line_end = lexeme->starts_line ? "\n" : lexeme->follows_space ? " \\\n" : "\\\n";
    for (; printer->line < lexeme->line; printer->line++)
        fputs(line_end, printer->out);
    fprintf(printer->out, "%*s", (int)(lexeme->start - printer->offset), "");
    fwrite(printer->text + lexeme->start, 1, lexeme->end - lexeme->start, printer->out);
    printer->line = lexeme->end_line;
    printer->offset = lexeme->end;
}

const char *strip_comments(Arena *arena, const char *text)
{
    TextStream stripped;
    text_stream_open(&stripped);
    Printer printer = {stripped.file, text, 1, 0};
    Lexer lexer = lexer_start(arena, text, strlen(text));
    for (LexemeList line = {0}; lexer_read_line(&lexer, &line);)
        FOR_EACH (lexeme, line)
            print_lexeme(&printer, &lexeme);
    fputc('\n', stripped.file);
    return text_stream_close(arena, &stripped);
}

static SourceFile print_file(const Stripper *stripper, const ProbedFile *file)
{
    TextStream text;
    text_stream_open(&text);
    Printer printer = {text.file, file->raw->source.text, 1, 0};
    FOR_EACH (token, file->raw->tokens) {
        if (stripper->is_dropped[file->index][token_index])
            continue;
        if (!token.words)
            print_lexeme(&printer, &token.lexeme);
        else
            FOR_EACH (word, *token.words)
                print_lexeme(&printer, &word);
    }
    fputc('\n', text.file);
    const char *stripped = text_stream_close(stripper->arena, &text);
    return (SourceFile){file->raw->source.path, stripped, text.size, .is_library = false};
}

StrippedSource strip_source(const Readings *readings, const TextList *command_macros,
                            FileSupplier supplier)
{
    Arena *arena = readings->arena;
    size_t count = readings->probe.files.count;
    Stripper stripper = {arena, readings, .is_dropped = NEW_ARRAY(arena, bool *, count)};
    drop_skipped_text(&stripper);
    StrippedSource source = {
        .used_macros = drop_unused_macros(readings, stripper.is_dropped, command_macros, supplier)};
    FOR_EACH (file, readings->probe.files) {
        SourceFile stripped = print_file(&stripper, file);
        for (size_t i = 0; !file->is_ours && i < file->paths.count; i++) {
            stripped.path = file->paths.items[i];
            LIST_PUSH(arena, source.files, stripped);
        }
    }
    return source;
}
