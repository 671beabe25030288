#include "source/line_markers.h"

#include <limits.h>
#include <stdlib.h>

static bool is_octal_digit(char character)
{
    return character >= '0' && character <= '7';
}

// Reads what follows a backslash. These are the escapes that clang writes in a path.
static const char *read_escape(const char *text, char *value)
{
    if (!is_octal_digit(*text)) {
        *value = (char)(*text == 'n' ? '\n' : *text == 't' ? '\t' : *text);
        return text + 1;
    }
    *value = 0;
    for (int i = 0; i < 3 && is_octal_digit(*text); i++)
        *value = (char)(*value * 8 + *text++ - '0');
    return text;
}

static const char *unquote(Arena *arena, const char *literal)
{
    char *path = arena_allocate(arena, strlen(literal) + 1), *out = path;
    for (const char *text = literal + (*literal == '"'); *text && *text != '"'; out++) {
        if (text[0] == '\\' && text[1])
            text = read_escape(text + 1, out);
        else
            *out = *text++;
    }
    return path;
}

LineMarker parse_line_marker(Arena *arena, const LexemeList *line)
{
    LineMarker marker = {.number = (unsigned)strtoul(word_at(line, 1), NULL, 10),
                         .path = unquote(arena, word_at(line, 2))};
    for (size_t i = 3; i < line->count; i++) {
        marker.enters |= same_text(word_at(line, i), "1");
        marker.returns |= same_text(word_at(line, i), "2");
        marker.is_system |= same_text(word_at(line, i), "3");
    }
    return marker;
}

// The physical line under the current numbering, or 0 if that numbering has no such line.
static unsigned physical_line(const LineTracker *tracker, unsigned number)
{
    Numbering numbering = LIST_LAST(tracker->inclusion->numberings);
    return number < numbering.number ? 0 : numbering.line + (number - numbering.number);
}

static bool keeps_path(const LineTracker *tracker, const LineMarker *marker)
{
    return same_text(marker->path, LIST_LAST(tracker->inclusion->numberings).path);
}

// An operand that is a macro could stand for anything.
static bool could_produce(Arena *arena, const LineTracker *tracker, const LineDirective *directive,
                          const LineMarker *marker)
{
    const LexemeList *operands = directive->operands;
    if (operands->count == 0 || operands->items[0].kind != TOKEN_NUMBER)
        return true;
    if (strtoul(word_at(operands, 0), NULL, 10) != marker->number)
        return false;
    if (operands->count == 1)
        return keeps_path(tracker, marker);
    return operands->items[1].kind != TOKEN_STRING || marker->returns ||
           same_text(unquote(arena, word_at(operands, 1)), marker->path);
}

typedef struct {
    const LineDirective *match;
    bool has_rival;
    unsigned barrier; // The line of the first directive that no #if can skip.
} Candidates;

static Candidates find_candidates(Arena *arena, LineTracker *tracker, const LineMarker *marker)
{
    const RawFile *file = tracker->inclusion->file;
    Candidates found = {.barrier = UINT_MAX};
    for (size_t i = tracker->next_directive; i < file->line_directives.count; i++) {
        const LineDirective *directive = &file->line_directives.items[i];
        if (directive->line <= tracker->reached) {
            tracker->next_directive = i + 1;
            continue;
        }
        if (could_produce(arena, tracker, directive, marker)) {
            found.match = found.match ? found.match : directive;
            found.has_rival |= directive->branch_line != found.match->branch_line;
        }
        if (directive->branch_line <= tracker->reached) {
            found.barrier = directive->line;
            break;
        }
    }
    return found;
}

// Whether clang could have written the marker just to get to a line before `barrier`.
static bool could_be_jump(const LineTracker *tracker, const LineMarker *marker, unsigned barrier,
                          bool may_repeat)
{
    unsigned line = physical_line(tracker, marker->number);
    if (marker->enters || marker->returns || !keeps_path(tracker, marker) || line >= barrier)
        return false;
    if (line <= tracker->reached)
        return may_repeat && line == tracker->reached && line > 0;
    const RawFile *file = tracker->inclusion->file;
    size_t index = raw_file_find_line(file, line);
    return index < file->tokens.count && file->tokens.items[index].lexeme.line == line;
}

void tracker_follow_marker(Arena *arena, LineTracker *tracker, const LineMarker *marker,
                           bool may_repeat)
{
    if (tracker->is_lost)
        return;
    Candidates found = find_candidates(arena, tracker, marker);
    if (!found.match) {
        tracker->is_lost = !keeps_path(tracker, marker);
        return;
    }
    Numbering numbering = {found.match->next_line, marker->number, marker->path};
    bool changes_nothing =
        keeps_path(tracker, marker) && physical_line(tracker, marker->number) == numbering.line;
    tracker->is_lost =
        found.has_rival ||
        (!changes_nothing && could_be_jump(tracker, marker, found.barrier, may_repeat));
    if (!tracker->is_lost) {
        LIST_PUSH(arena, tracker->inclusion->numberings, numbering);
        tracker->reached = found.match->line;
    }
}

unsigned tracker_reach(LineTracker *tracker, unsigned number)
{
    unsigned line = tracker->is_lost ? 0 : physical_line(tracker, number);
    if (line > tracker->reached)
        tracker->reached = line;
    return line;
}
