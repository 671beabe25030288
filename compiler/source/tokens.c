// Runs clang's preprocessor and reads its output: tokens, line markers, and the #define and
// #include lines that -dD and -dI add. Then each of the user's files is aligned with its tokens.
#include "source/tokens.h"

#include "source/alignment.h"
#include "source/line_markers.h"
#include "source/source_file.h"
#include "support/process.h"

#include <errno.h>

// A file that the preprocessor is in the middle of.
typedef struct {
    LineTracker tracker; // Has no inclusion in a system header or in clang's predefined text.
    bool is_predefined, is_system, is_for_macros;
    unsigned pretended_depth; // Of files entered only according to markers written in this one.
} Frame;

typedef struct {
    Arena *arena;
    TokenStream *stream;
    Origins *origins;
    FileSupplier supplier;
    Lexer lexer;
    LIST(Frame) frames;
    LIST(Inclusion *) inclusions;
    LIST(RawFile *) raw_files;
    Map raw_files_by_path, named_files;
    const SourceFile *named_file; // By the last marker.
    unsigned number_offset;       // Turns a line of the output into a line of that file.
    Include pending;              // Has a name from an #include until the next marker or token.
    Location pending_location;
    LIST(Location) packings; // Of each `#pragma pack`.
    bool is_pending_for_macros;
    bool has_seen_predefined, follows_pragma, has_failed;
} Reader;

static Frame *current_frame(Reader *reader)
{
    return &LIST_LAST(reader->frames);
}

// clang indents a `#` that a macro puts at the start of a line.
static bool is_directive(const LexemeList *line)
{
    return same_text(word_at(line, 0), "#") && line->items[0].column == 1;
}

static bool is_marker(const LexemeList *line)
{
    return is_directive(line) && line->count > 2 && line->items[1].kind == TOKEN_NUMBER;
}

static bool is_pack_pragma(const LexemeList *line)
{
    return is_directive(line) && same_text(word_at(line, 1), "pragma") &&
           same_text(word_at(line, 2), "pack");
}

static bool is_include_name(const char *name)
{
    return same_text(name, "include") || same_text(name, "include_next") ||
           same_text(name, "import") || same_text(name, "__include_macros");
}

// Between tokens, null bytes are blanks.
static void refuse_null_in_token(Reader *reader, const RawFile *file)
{
    FOR_EACH (token, file->tokens) {
        Lexeme lexeme = token.lexeme;
        if (!memchr(file->source.text + lexeme.start, '\0', lexeme.end - lexeme.start))
            continue;
        fprintf(stderr, "%s:%u:%u: error: this holds a null byte; write it as \\0\n",
                file->source.path, lexeme.line, lexeme.column);
        reader->has_failed = true;
    }
}

static RawFile *load_raw_file(Reader *reader, const char *path)
{
    RawFile *file = map_find_text(&reader->raw_files_by_path, path);
    if (file)
        return file;
    SourceFile source = reader->supplier.read(reader->supplier.context, path);
    if (!source.text) {
        fprintf(stderr, "clunkcc: error: cannot read '%s': %s\n", path,
                errno == ESPIPE ? "not a regular file" : strerror(errno));
        reader->has_failed = true;
        source.text = "";
    }
    file = raw_file_create(reader->arena, source);
    refuse_null_in_token(reader, file);
    map_set_text(reader->arena, &reader->raw_files_by_path, path, file);
    LIST_PUSH(reader->arena, reader->raw_files, file);
    return file;
}

static Inclusion *add_inclusion(Reader *reader, const char *path)
{
    Inclusion *inclusion = NEW(reader->arena, Inclusion);
    inclusion->file = load_raw_file(reader, path);
    LIST_PUSH(reader->arena, inclusion->numberings, (Numbering){1, 1, path});
    LIST_PUSH(reader->arena, reader->inclusions, inclusion);
    return inclusion;
}

// A file that is known by name only. A diagnostic reads it if it has to.
static const SourceFile *name_file(Reader *reader, const char *path)
{
    SourceFile *file = map_find_text(&reader->named_files, path);
    if (!file) {
        file = NEW(reader->arena, SourceFile);
        file->path = path;
        map_set_text(reader->arena, &reader->named_files, path, file);
    }
    return file;
}

static Location stated_location(const Reader *reader, const Lexeme *lexeme)
{
    return (Location){reader->named_file, lexeme->line + reader->number_offset, lexeme->column};
}

static unsigned reach(Reader *reader, const Lexeme *lexeme)
{
    LineTracker *tracker = &current_frame(reader)->tracker;
    return tracker->inclusion ? tracker_reach(tracker, stated_location(reader, lexeme).line) : 0;
}

// Files the pending #include under the file that it stands in.
static void settle_include(Reader *reader)
{
    Include include = reader->pending;
    reader->pending = (Include){0};
    Frame *frame = current_frame(reader);
    Inclusion *inclusion = frame->tracker.inclusion;
    if (include.name && frame->is_predefined)
        LIST_PUSH(reader->arena, reader->origins->forced, include);
    if (!include.name || !inclusion)
        return;
    const RawFile *file = inclusion->file;
    unsigned line = tracker_reach(&frame->tracker, reader->pending_location.line);
    include.directive = raw_file_find_line(file, line);
    if (line && include.directive < file->tokens.count &&
        is_include_name(directive_name(&file->tokens.items[include.directive])))
        LIST_PUSH(reader->arena, inclusion->includes, include);
    else if (include.entered)
        reader->origins->lost_include = reader->pending_location;
}

// `#include <name> /* clang -E -dI */`
static void read_include(Reader *reader, const LexemeList *line)
{
    const char *opening = reader->lexer.text + line->items[2].start;
    bool is_angled = *opening == '<';
    size_t length = strcspn(opening + 1, is_angled ? ">\n" : "\"\n");
    reader->pending = (Include){.name = arena_copy_text(reader->arena, opening + 1, length),
                                .is_angled = is_angled};
    reader->is_pending_for_macros = same_text(word_at(line, 1), "__include_macros");
    reader->pending_location = stated_location(reader, &line->items[0]);
}

// After `#pragma GCC system_header`, clang takes the user's neighbouring headers for the system's.
static bool is_users_header(Reader *reader, const LineMarker *marker)
{
    const Frame *frame = current_frame(reader);
    if (!frame->tracker.inclusion)
        return frame->is_predefined && !marker->is_system;
    const char *includer = frame->tracker.inclusion->file->source.path;
    size_t directory_length = (size_t)(basename(includer) - includer);
    return !marker->is_system || (frame->is_system && !reader->pending.is_angled &&
                                  strncmp(includer, marker->path, directory_length) == 0);
}

static void enter_header(Reader *reader, const LineMarker *marker)
{
    Origins *origins = reader->origins;
    Inclusion *entered = NULL;
    bool is_for_macros = reader->is_pending_for_macros || current_frame(reader)->is_for_macros;
    if (is_users_header(reader, marker)) {
        entered = add_inclusion(reader, marker->path);
        entered->is_for_macros = is_for_macros;
        map_set_text(reader->arena, &origins->user_base_names, basename(marker->path), origins);
    }
    map_set_text(reader->arena, entered ? &origins->user_names : &origins->system_names,
                 reader->pending.name, origins);
    reader->pending.path = marker->path;
    reader->pending.entered = entered;
    settle_include(reader);
    LIST_PUSH(reader->arena, reader->frames,
              (Frame){.tracker.inclusion = entered, .is_for_macros = is_for_macros});
}

// Between an #include and the marker that enters its header, clang names the current line again.
static bool restates_include(const Reader *reader)
{
    if (!reader->pending.name || !same_text(reader->lexer.next.text, "#"))
        return false;
    Lexer lexer = reader->lexer;
    LexemeList next = {0};
    lexer_read_line(&lexer, &next);
    return is_marker(&next) && parse_line_marker(reader->arena, &next).enters;
}

static void renumber(Reader *reader, const LineMarker *marker)
{
    settle_include(reader);
    Frame *frame = current_frame(reader);
    frame->pretended_depth += (unsigned)marker->enters - marker->returns;
    const char *next = reader->lexer.text + reader->lexer.next.start;
    bool may_repeat = reader->follows_pragma || strncmp(next, "#pragma", 7) == 0;
    if (frame->tracker.inclusion)
        tracker_follow_marker(reader->arena, &frame->tracker, marker, may_repeat);
}

static void change_file(Reader *reader, const LineMarker *marker)
{
    if (marker->enters && reader->pending.name) {
        enter_header(reader, marker);
    } else if (marker->enters && !reader->has_seen_predefined) {
        reader->has_seen_predefined = true;
        LIST_PUSH(reader->arena, reader->frames, (Frame){.is_predefined = true});
    } else if (marker->returns && !current_frame(reader)->pretended_depth &&
               reader->frames.count > 1) {
        settle_include(reader);
        reader->frames.count--;
    } else if (reader->has_seen_predefined && !restates_include(reader)) {
        renumber(reader, marker);
    }
}

static void read_marker(Reader *reader, const LexemeList *line)
{
    LineMarker marker = parse_line_marker(reader->arena, line);
    if (!reader->origins->main) {
        reader->origins->main = add_inclusion(reader, marker.path);
        current_frame(reader)->tracker.inclusion = reader->origins->main;
    }
    change_file(reader, &marker);
    current_frame(reader)->is_system = marker.is_system;
    reader->named_file = name_file(reader, marker.path);
    reader->number_offset = marker.number - (line->items[0].line + 1);
}

static void add_token(Reader *reader, const Lexeme *lexeme)
{
    LIST_PUSH(reader->arena, reader->stream->tokens,
              (Token){lexeme->kind, current_frame(reader)->is_system, lexeme->text,
                      stated_location(reader, lexeme)});
    LIST_PUSH(reader->arena, reader->origins->tokens,
              (TokenOrigin){.follows_space = lexeme->follows_space});
}

static void add_tokens(Reader *reader, const Lexeme *lexemes, size_t count)
{
    size_t start = reader->stream->tokens.count;
    for (size_t i = 0; i < count; i++)
        add_token(reader, &lexemes[i]);
    Inclusion *inclusion = current_frame(reader)->tracker.inclusion;
    if (inclusion)
        LIST_PUSH(reader->arena, inclusion->lines,
                  (OutputLine){{start, start + count}, reach(reader, lexemes)});
}

static void add_pragma(Reader *reader, const LexemeList *line)
{
    Lexeme pragma = line->items[0];
    pragma.kind = TOKEN_PRAGMA;
    pragma.text = arena_copy_text(reader->arena, reader->lexer.text + pragma.start,
                                  LIST_LAST(*line).end - pragma.start);
    add_tokens(reader, &pragma, 1);
    if (is_pack_pragma(line))
        LIST_PUSH(reader->arena, reader->packings, stated_location(reader, &pragma));
}

static void read_line(Reader *reader, const LexemeList *line)
{
    if (is_marker(line)) {
        read_marker(reader, line);
        return;
    }
    settle_include(reader);
    reach(reader, line->items);
    const char *name = word_at(line, 1);
    reader->follows_pragma = is_directive(line) && same_text(name, "pragma");
    if (!is_directive(line))
        add_tokens(reader, line->items, line->count);
    else if (same_text(name, "pragma"))
        add_pragma(reader, line);
    else if (same_text(name, "define"))
        macros_define(reader->arena, &reader->origins->macros, line);
    else if (is_include_name(name) && line->count > 2)
        read_include(reader, line);
}

static void finish(Reader *reader)
{
    TokenStream *stream = reader->stream;
    settle_include(reader);
    macros_finish(reader->arena, &reader->origins->macros);
    FOR_EACH (file, reader->raw_files)
        raw_file_find_macro_uses(file, &reader->origins->macros);
    FOR_EACH (inclusion, reader->inclusions)
        align_inclusion(reader->arena, stream, inclusion);

    const RawFile *main = reader->origins->main->file;
    Location end = {&main->source, 1, 1};
    if (main->tokens.count) {
        end.line = LIST_LAST(main->tokens).lexeme.line;
        end.column = LIST_LAST(main->tokens).lexeme.column;
    }
    LIST_PUSH(reader->arena, stream->tokens, (Token){TOKEN_END, false, "", end});
    LIST_PUSH(reader->arena, reader->origins->tokens, (TokenOrigin){0});
}

// -fms-extensions has macros expanded in pragmas that clang does not know, such as a grain size.
// Beyond that it only gives a meaning to reserved names and to text that is otherwise an error.
static bool run_preprocessor(Arena *arena, const TextList *command, const char *path,
                             bool is_overlay, bool expands_pragmas, char **output, size_t *size)
{
    static const char *const options[] = {"-E", "-x", "c", "-dD", "-dI"};
    TextList arguments = {0};
    FOR_EACH (argument, *command)
        LIST_PUSH(arena, arguments, argument);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        LIST_PUSH(arena, arguments, options[i]);
    LIST_PUSH(arena, arguments, expands_pragmas ? "-fms-extensions" : "-fno-ms-extensions");
    bool looks_like_option = path[0] == '-' || path[0] == '@';
    // clang's driver looks for its input on the disk, so it gets an empty one to follow the real.
    if (is_overlay)
        LIST_PUSH(arena, arguments, "-Xclang");
    LIST_PUSH(arena, arguments, looks_like_option ? arena_format(arena, "./%s", path) : path);
    if (is_overlay)
        LIST_PUSH(arena, arguments, "/dev/null");
    if (!run_process(arena, &arguments, output, size))
        return false;
    static const char empty_input[] = "\n# 1 \"/dev/null\"\n";
    char *end = is_overlay ? memmem(*output, *size, empty_input, strlen(empty_input)) : NULL;
    if (end) {
        end[1] = '\0';
        *size = (size_t)(end + 1 - *output);
    }
    return true;
}

// Only a second run, which leaves pragmas as they were written, can tell.
static void find_packing_by_macro(Reader *reader, const TextList *command)
{
    char *output;
    size_t size, count = 0;
    if (!reader->packings.count ||
        !run_preprocessor(reader->arena, command, reader->stream->path, reader->supplier.is_overlay,
                          false, &output, &size))
        return;
    Lexer lexer = lexer_start(reader->arena, output, size);
    for (LexemeList line = {0}; count < reader->packings.count && lexer_read_line(&lexer, &line);) {
        if (!is_pack_pragma(&line))
            continue;
        for (size_t i = 3; i < line.count; i++)
            if (macro_traits(&reader->origins->macros, word_at(&line, i)) & MACRO_EXISTS) {
                reader->stream->packing_by_macro = reader->packings.items[count];
                return;
            }
        count++;
    }
}

TokenStream *preprocess(Arena *arena, const TextList *command, const char *path,
                        FileSupplier supplier)
{
    char *output;
    size_t size;
    if (!run_preprocessor(arena, command, path, supplier.is_overlay, true, &output, &size))
        return NULL;
    if (strncmp(output, "# 1 \"", 5) != 0) {
        fprintf(stderr, "clunkcc: error: the preprocessor wrote no line markers for '%s'\n", path);
        return NULL;
    }
    TokenStream *stream = NEW(arena, TokenStream);
    *stream = (TokenStream){.path = path, .origins = NEW(arena, Origins)};
    Reader reader = {.arena = arena,
                     .stream = stream,
                     .origins = stream->origins,
                     .supplier = supplier,
                     .lexer = lexer_start(arena, output, size)};
    LIST_PUSH(arena, reader.frames, (Frame){0});
    for (LexemeList line = {0}; lexer_read_line(&reader.lexer, &line);)
        read_line(&reader, &line);
    if (reader.has_failed)
        return NULL;
    finish(&reader);
    find_packing_by_macro(&reader, command);
    return stream;
}

bool is_redefined(const TokenStream *stream, const char *word)
{
    return macro_traits(&stream->origins->macros, word) & MACRO_CHANGES_NAME;
}

bool may_expand_again(const TokenStream *stream, size_t token)
{
    if (token >= stream->tokens.count || stream->tokens.items[token].kind != TOKEN_IDENTIFIER)
        return false;
    const Token *name = &stream->tokens.items[token];
    unsigned traits = macro_traits(&stream->origins->macros, name->text);
    return traits & MACRO_CHANGES_NAME ||
           (traits & MACRO_CHANGES_CALL && same_text(name[1].text, "("));
}
