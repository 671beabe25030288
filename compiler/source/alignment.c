// Edits rely on spans, so nothing here is a guess.
//
// A line of clang's output that starts outside any macro use starts where its logical line does.
// That cuts the file into segments. Within one, each stretch of plain raw tokens must reappear
// whole and in order. We place all stretches as early as possible, then as late as possible; where
// both agree there is no other choice. What lies between such stretches is an expansion.
#include "source/alignment.h"

#include "source/locations.h"

// Comparing only this much of a stretch keeps the search linear, and can only loosen the bounds.
enum { PROBE_LENGTH = 32 };

typedef struct {
    Range raw;
    size_t earliest, latest; // Bounds on where it starts among the tokens.
} Stretch;

typedef struct {
    Arena *arena;
    TokenStream *stream;
    Inclusion *inclusion;
    const RawToken *raw;
    size_t raw_count;
    Span segment; // The one being gathered, if it has tokens. Its raw end is not known yet.
    size_t raw_used;
    LIST(Stretch) stretches;
} Aligner;

static bool matches(const Aligner *aligner, size_t raw, size_t token, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!same_text(aligner->raw[raw + i].lexeme.text,
                       aligner->stream->tokens.items[token + i].text))
            return false;
    return true;
}

static bool is_verbatim(const Aligner *aligner, Range raw, Range tokens)
{
    return range_length(raw) == range_length(tokens) &&
           matches(aligner, raw.start, tokens.start, range_length(raw));
}

// A directive among a macro's arguments hides how far the use goes.
static bool is_cut_short(const Aligner *aligner, Range raw)
{
    if (raw.end == aligner->raw_count || aligner->raw[raw.end].role != ROLE_DIRECTIVE)
        return false;
    int depth = 0;
    for (size_t i = raw.end; i > raw.start && aligner->raw[i - 1].role == ROLE_ARGUMENT; i--)
        depth += nesting_change(aligner->raw[i - 1].lexeme.text);
    return depth > 0;
}

static void add_span(Aligner *aligner, Span span)
{
    locate_tokens(aligner->stream, aligner->inclusion->file, span);
    if (span.kind == SPAN_EXPANSION && is_cut_short(aligner, span.raw))
        return;
    LIST_PUSH(aligner->arena, aligner->inclusion->spans, span);
    for (size_t i = span.tokens.start; i < span.tokens.end; i++)
        aligner->stream->origins->tokens.items[i].has_span = true;
}

static void add_text_span(Aligner *aligner, Range raw, Range tokens)
{
    if (range_length(raw) > 0)
        add_span(aligner, (Span){is_verbatim(aligner, raw, tokens) ? SPAN_VERBATIM : SPAN_EXPANSION,
                                 raw, tokens});
}

// The first and the last stretch touch the ends of the segment, and so may be empty.
static void find_stretches(Aligner *aligner, Range raw)
{
    aligner->stretches.count = 0;
    for (size_t next = raw.start;;) {
        size_t start = next;
        while (next < raw.end && aligner->raw[next].role == ROLE_PLAIN)
            next++;
        LIST_PUSH(aligner->arena, aligner->stretches, (Stretch){.raw = {start, next}});
        if (next == raw.end)
            return;
        while (next < raw.end && aligner->raw[next].role != ROLE_PLAIN)
            next++;
    }
}

static bool could_start_at(const Aligner *aligner, const Stretch *stretch, size_t token)
{
    size_t length = range_length(stretch->raw);
    return matches(aligner, stretch->raw.start, token,
                   length < PROBE_LENGTH ? length : PROBE_LENGTH);
}

static bool place_early(Aligner *aligner, Range tokens)
{
    size_t next = tokens.start;
    for (size_t i = 0; i < aligner->stretches.count; i++) {
        Stretch *stretch = &aligner->stretches.items[i];
        size_t length = range_length(stretch->raw);
        if (next + length > tokens.end)
            return false;
        if (i + 1 == aligner->stretches.count)
            next = tokens.end - length;
        while (!could_start_at(aligner, stretch, next))
            if (++next + length > tokens.end)
                return false;
        stretch->earliest = next;
        next += length;
    }
    return aligner->stretches.items[0].earliest == tokens.start;
}

// The early placement exists, so each search ends there at the latest.
static void place_late(Aligner *aligner, Range tokens)
{
    size_t next = tokens.end;
    for (size_t i = aligner->stretches.count; i-- > 0;) {
        Stretch *stretch = &aligner->stretches.items[i];
        next = i == 0 ? tokens.start : next - range_length(stretch->raw);
        while (!could_start_at(aligner, stretch, next))
            next--;
        stretch->latest = next;
    }
}

static bool place_stretches(Aligner *aligner, Range raw, Range tokens)
{
    find_stretches(aligner, raw);
    if (!place_early(aligner, tokens))
        return false;
    place_late(aligner, tokens);
    FOR_EACH (stretch, aligner->stretches)
        if (stretch.earliest == stretch.latest &&
            !matches(aligner, stretch.raw.start, stretch.earliest, range_length(stretch.raw)))
            return false;
    return true;
}

static void split_segment(Aligner *aligner, Range raw, Range tokens)
{
    if (!place_stretches(aligner, raw, tokens)) {
        locate_tokens(aligner->stream, aligner->inclusion->file,
                      (Span){SPAN_EXPANSION, raw, tokens});
        return;
    }
    FOR_EACH (stretch, aligner->stretches) {
        if (stretch.earliest != stretch.latest)
            continue;
        Range found = {stretch.earliest, stretch.earliest + range_length(stretch.raw)};
        add_text_span(aligner, (Range){raw.start, stretch.raw.start},
                      (Range){tokens.start, found.start});
        add_text_span(aligner, stretch.raw, found);
        raw.start = stretch.raw.end;
        tokens.start = found.end;
    }
}

// The segment runs to `limit` or to the next directive, whichever comes first.
static void close_segment(Aligner *aligner, size_t limit)
{
    Span segment = aligner->segment;
    aligner->segment = (Span){0};
    if (range_length(segment.tokens) == 0)
        return;
    size_t end = segment.raw.start;
    while (end < limit && aligner->raw[end].role != ROLE_DIRECTIVE)
        end++;
    split_segment(aligner, (Range){segment.raw.start, end}, segment.tokens);
    aligner->raw_used = end;
}

// A _Pragma breaks a line of output, and a macro that expands to nothing delays the start of one.
static bool continues_segment(const Aligner *aligner, size_t start, Range tokens)
{
    const Span *segment = &aligner->segment;
    const RawToken *first = &aligner->raw[start];
    return range_length(segment->tokens) > 0 && segment->tokens.end == tokens.start &&
           first->role != ROLE_DIRECTIVE &&
           first->block == aligner->raw[segment->raw.start].block &&
           (start <= segment->raw.start || first->role == ROLE_ARGUMENT);
}

static void start_segment(Aligner *aligner, size_t start, Range tokens)
{
    while (aligner->raw[start].role == ROLE_ARGUMENT)
        start--;
    close_segment(aligner, start);
    if (start < aligner->raw_used)
        return;
    if (aligner->raw[start].role != ROLE_DIRECTIVE) {
        aligner->segment = (Span){.raw = {start, start}, .tokens = tokens};
    } else if (same_text(directive_name(&aligner->raw[start]), "pragma") &&
               aligner->stream->tokens.items[tokens.start].kind == TOKEN_PRAGMA) {
        add_span(aligner, (Span){SPAN_PRAGMA, {start, start + 1}, tokens});
        aligner->raw_used = start + 1;
    }
}

void align_inclusion(Arena *arena, TokenStream *stream, Inclusion *inclusion)
{
    const RawFile *file = inclusion->file;
    Aligner aligner = {.arena = arena,
                       .stream = stream,
                       .inclusion = inclusion,
                       .raw = file->tokens.items,
                       .raw_count = file->tokens.count};
    FOR_EACH (line, inclusion->lines) {
        size_t index = raw_file_find_line(file, line.line);
        if (line.line == 0 || index == aligner.raw_count)
            continue;
        size_t start = aligner.raw[index].line_start;
        if (continues_segment(&aligner, start, line.tokens))
            aligner.segment.tokens.end = line.tokens.end;
        else
            start_segment(&aligner, start, line.tokens);
    }
    close_segment(&aligner, aligner.raw_count);
}
