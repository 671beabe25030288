#include "source/probe.h"

#include "source/directives.h"
#include "source/line_markers.h"
#include "support/writer.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// The first two are followed by a number. A definition may stand even among a macro's arguments.
static const char branch_mark[] = "__clunk_passed_", use_mark[] = "__clunk_use_",
                  end_mark[] = "__clunk_end_of_use";

typedef struct {
    Arena *arena;
    const Origins *origins;
    const char *own_headers;
    FILE *out;
    Probe probe;
    Map files_by_text;
    size_t next_token;
    IndexList open_choices;
} ProbeWriter;

static ProbedFile *enter_file(ProbeWriter *writer, const RawFile *raw)
{
    SourceFile source = raw->source;
    XXH128_hash_t key = XXH3_128bits(source.text, source.size);
    ProbedFile *file = map_find(&writer->files_by_text, &key, sizeof key);
    if (!file) {
        file = NEW(writer->arena, ProbedFile);
        *file = (ProbedFile){
            raw, find_conditionals(writer->arena, raw), writer->probe.files.count,
            .is_ours = strncmp(source.path, writer->own_headers, strlen(writer->own_headers)) == 0};
        map_set(writer->arena, &writer->files_by_text, &key, sizeof key, file);
        LIST_PUSH(writer->arena, writer->probe.files, file);
    }
    if (!contains_text(&file->paths, source.path))
        LIST_PUSH(writer->arena, file->paths, source.path);
    map_set(writer->arena, &writer->probe.files_by_raw_file, (const void *)&raw,
            sizeof(const RawFile *), file);
    file->inclusion_count++;
    return file;
}

const ProbedFile *probed_file(const Probe *probe, const RawFile *raw)
{
    return map_find(&probe->files_by_raw_file, (const void *)&raw, sizeof(const RawFile *));
}

static void copy_through(Copier *copier, const Lexeme *token)
{
    copier_copy_to(copier, &(Lexeme){.start = token->end, .line = token->end_line});
}

static void mark_use(ProbeWriter *writer, Copier *copier, const Span *span)
{
    const RawFile *file = copier->inclusion->file;
    copier_copy_to(copier, &file->tokens.items[span->raw.start].lexeme);
    copier_put(copier, arena_format(writer->arena, "%s%zu ", use_mark, writer->probe.uses.count));
    copy_through(copier, &file->tokens.items[span->raw.end - 1].lexeme);
    copier_put(copier, arena_format(writer->arena, " %s ", end_mark));
    LIST_PUSH(writer->arena, writer->probe.uses, (MacroUse){file, span});
}

static void mark_branch(ProbeWriter *writer, Copier *copier, const RawToken *directive)
{
    Choice *choice = &writer->probe.choices.items[LIST_LAST(writer->open_choices)];
    LIST_PUSH(writer->arena, choice->marks, writer->probe.mark_count);
    choice->tokens.end = writer->next_token;
    writer->open_choices.count -= same_text(directive_name(directive), "endif");
    copy_through(copier, &directive->lexeme);
    copier_interrupt(copier);
    fprintf(writer->out, "#define %s%zu\n", branch_mark, writer->probe.mark_count++);
    copier_resume(copier);
}

// Another preprocessor may obey an #include that clang has skipped, and must look beside its file.
static void locate_header(Copier *copier, const RawToken *directive)
{
    const char *name = word_at(directive->words, 2);
    const char *path = same_text(directive_name(directive), "include") && name[0] == '"'
                           ? find_neighbour(copier, name + 1, strlen(name) - 2)
                           : NULL;
    if (!path)
        return;
    copier_copy_to(copier, &directive->lexeme);
    copier_put(copier, arena_format(copier->arena, "#include \"%s\"", path));
    copier_drop_through(copier, &directive->lexeme);
}

static void write_inclusion(ProbeWriter *writer, const Inclusion *inclusion);

static void write_include(ProbeWriter *writer, Copier *copier, const Include *include)
{
    if (!include->entered) {
        adapt_include(copier, writer->origins, include);
        return;
    }
    const Lexeme *directive = &copier->inclusion->file->tokens.items[include->directive].lexeme;
    copier_copy_to(copier, directive);
    copier_interrupt(copier);
    write_inclusion(writer, include->entered);
    copier_resume(copier);
    copier_drop_through(copier, directive);
}

static void write_inclusion(ProbeWriter *writer, const Inclusion *inclusion)
{
    const ProbedFile *file = enter_file(writer, inclusion->file);
    Copier copier = copier_start(writer->arena, writer->out, inclusion);
    size_t span = 0, include = 0, conditional = 0;
    for (size_t i = 0; i < inclusion->file->tokens.count; i++) {
        const RawToken *token = &inclusion->file->tokens.items[i];
        if (conditional < file->conditionals.count && !file->is_ours &&
            file->conditionals.items[conditional].items[0] == i) {
            LIST_PUSH(writer->arena, writer->open_choices, writer->probe.choices.count);
            LIST_PUSH(writer->arena, writer->probe.choices,
                      (Choice){file, conditional++, .tokens.start = writer->next_token});
        }
        if (span < inclusion->spans.count && inclusion->spans.items[span].raw.start == i) {
            const Span *found = &inclusion->spans.items[span++];
            if (found->kind == SPAN_EXPANSION && !file->is_ours)
                mark_use(writer, &copier, found);
            writer->next_token = found->tokens.end;
        } else if (include < inclusion->includes.count &&
                   inclusion->includes.items[include].directive == i) {
            write_include(writer, &copier, &inclusion->includes.items[include++]);
        } else if (token->role == ROLE_DIRECTIVE) {
            adapt_directive(&copier, writer->origins, token);
            locate_header(&copier, token);
            if (is_conditional_directive(token) && !file->is_ours && writer->open_choices.count)
                mark_branch(writer, &copier, token);
        } else if (inclusion->is_for_macros) {
            copier_drop(&copier, &token->lexeme);
        }
    }
    copier_finish(&copier);
}

Probe write_probe(Arena *arena, const TokenStream *stream, const char *own_headers)
{
    TextStream text;
    text_stream_open(&text);
    ProbeWriter writer = {arena, stream->origins, own_headers, .out = text.file};
    FOR_EACH (include, stream->origins->forced)
        if (include.entered)
            write_inclusion(&writer, include.entered);
        else if (include.path)
            fprintf(text.file, "#include \"%s\"\n", include.name);
    write_inclusion(&writer, stream->origins->main);
    writer.probe.text = text_stream_close(arena, &text);
    return writer.probe;
}

typedef struct {
    Arena *arena;
    const Probe *probe;
    const char *output;
    Reading reading;
    const char *path;
    LexemeList *expansion; // The one that is being read, if any.
} ProbeReader;

// The number after the mark, or `count` if the word is not such a mark.
static size_t number_of_mark(const char *word, const char *mark, size_t count)
{
    size_t length = strlen(mark);
    size_t number = strncmp(word, mark, length) == 0 ? strtoul(word + length, NULL, 10) : count;
    return number < count ? number : count;
}

// Compilers spell the same limits in different bases.
static uint64_t add_to_hash(uint64_t hash, const Lexeme *lexeme)
{
    if (lexeme->kind != TOKEN_NUMBER)
        return XXH3_64bits_withSeed(lexeme->text, strlen(lexeme->text), hash);
    struct {
        double real;
        unsigned long long integer;
    } value = {strtod(lexeme->text, NULL), strtoull(lexeme->text, NULL, 0)};
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

static void read_marker(ProbeReader *reader, const LexemeList *line)
{
    LineMarker marker = parse_line_marker(reader->arena, line);
    Reading *reading = &reader->reading;
    reader->path = marker.path;
    if (!marker.enters || map_find_text(&reading->headers_by_path, marker.path))
        return;
    ForeignHeader *header = NEW(reader->arena, ForeignHeader);
    header->path = marker.path;
    map_set_text(reader->arena, &reading->headers_by_path, marker.path, header);
    LIST_PUSH(reader->arena, reading->headers, header);
}

// Neither compiler writes a space among the parameters.
static const char *spell_as_option(const ProbeReader *reader, const LexemeList *line)
{
    const char *name = reader->output + line->items[2].start;
    int length = (int)(LIST_LAST(*line).end - line->items[2].start);
    int head_length = (int)strcspn(name, " \n");
    return arena_format(reader->arena, "-D%.*s=%.*s", head_length, name, length - head_length,
                        name + head_length);
}

static void read_definition(ProbeReader *reader, const LexemeList *line)
{
    const char *name = word_at(line, 2);
    size_t mark = number_of_mark(name, branch_mark, reader->probe->mark_count);
    if (mark < reader->probe->mark_count) {
        reader->reading.has_passed[mark] = true;
        return;
    }
    MacroHistory *macro = map_find_text(&reader->reading.macros, name);
    if (!macro) {
        macro = NEW(reader->arena, MacroHistory);
        map_set_text(reader->arena, &reader->reading.macros, name, macro);
        LIST_PUSH(reader->arena, reader->reading.macro_names, name);
    }
    macro->option = spell_as_option(reader, line);
    macro->path = reader->path;
    for (size_t i = 3; i < line->count; i++) {
        macro->hash =
            XXH3_64bits_withSeed(line->items[i].text, strlen(line->items[i].text), macro->hash);
        LIST_PUSH(reader->arena, macro->words, line->items[i].text);
    }
}

static void read_directive(ProbeReader *reader, const LexemeList *line)
{
    if (line->count < 3)
        return;
    MacroHistory *macro = map_find_text(&reader->reading.macros, word_at(line, 2));
    if (line->items[1].kind == TOKEN_NUMBER)
        read_marker(reader, line);
    else if (same_text(word_at(line, 1), "define"))
        read_definition(reader, line);
    else if (same_text(word_at(line, 1), "undef") && macro)
        macro->option = NULL;
}

static void read_tokens(ProbeReader *reader, const LexemeList *line)
{
    ForeignHeader *header = map_find_text(&reader->reading.headers_by_path, reader->path);
    size_t use_count = reader->probe->uses.count;
    FOR_EACH (lexeme, *line) {
        size_t use = number_of_mark(lexeme.text, use_mark, use_count);
        if (use < use_count)
            reader->expansion = &reader->reading.expansions[use];
        else if (same_text(lexeme.text, end_mark))
            reader->expansion = NULL;
        else if (reader->expansion)
            LIST_PUSH(reader->arena, *reader->expansion, lexeme);
        else if (header)
            header->hash = add_to_hash(header->hash, &lexeme);
    }
}

Reading read_probe(Arena *arena, const Probe *probe, const char *output, size_t size)
{
    ProbeReader reader = {arena, probe, output, .path = ""};
    reader.reading.has_passed = NEW_ARRAY(arena, bool, probe->mark_count);
    reader.reading.expansions = NEW_ARRAY(arena, LexemeList, probe->uses.count);
    Lexer lexer = lexer_start(arena, output, size);
    for (LexemeList line = {0}; lexer_read_line(&lexer, &line);)
        if (same_text(word_at(&line, 0), "#") && line.items[0].column == 1)
            read_directive(&reader, &line);
        else
            read_tokens(&reader, &line);
    return reader.reading;
}

int branch_taken(const Reading *reading, const Choice *choice)
{
    FOR_EACH (mark, choice->marks)
        if (reading->has_passed[mark])
            return mark_index + 1 < choice->marks.count ? (int)mark_index : NO_BRANCH;
    return NOT_REACHED;
}
