#include "source/diagnostics.h"

#include "source/source_file.h"

#include <string.h>

enum { LONGEST_QUOTED_LINE = 4096 };

const char *warning_name(Warning warning)
{
    static const char *const names[WARNING_COUNT] = {[WARNING_HOST_ONLY] = "host-only",
                                                     [WARNING_INEXACT_MATH] = "inexact-math",
                                                     [WARNING_LARGE_FRAME] = "large-frame",
                                                     [WARNING_RACE] = "race",
                                                     [WARNING_SERIAL_SPAWNS] = "serial-spawns"};
    return names[warning];
}

void silence_warnings(Diagnostics *diagnostics)
{
    for (Warning warning = 0; warning < WARNING_COUNT; warning++)
        diagnostics->severity[warning] = SEVERITY_IGNORED;
}

static const char *find_line(const SourceFile *file, unsigned line)
{
    const char *text = file->text, *end = text + file->size;
    while (line > 1 && text < end) {
        size_t length = newline_length(text);
        line -= length > 0;
        text += length ? length : 1;
    }
    return line == 1 ? text : NULL;
}

// A byte that starts no UTF-8 sequence, as in Latin-1 text, is a character by itself.
static size_t character_length(const char *text)
{
    unsigned char lead = (unsigned char)text[0];
    size_t length = 1 + (size_t)(lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
    for (size_t i = 1; i < length; i++)
        if (((unsigned char)text[i] & 0xC0) != 0x80)
            return 1;
    return length;
}

static void quote_line(Arena *arena, FILE *stream, Location location)
{
    SourceFile file = *location.file;
    if (!file.text)
        file = read_source_file(arena, file.path);
    const char *line = file.text ? find_line(&file, location.line) : NULL;
    if (!line)
        return;
    size_t length = strcspn(line, "\r\n");
    if (length > LONGEST_QUOTED_LINE)
        return;
    fprintf(stream, "%.*s\n", (int)length, line);
    for (size_t i = 0; i + 1 < location.column && i < length; i += character_length(line + i))
        fputc(line[i] == '\t' ? '\t' : ' ', stream);
    fputs("^\n", stream);
}

// Remembers the message by its FNV-1a hash.
static bool is_repeat(Diagnostics *diagnostics, const char *message)
{
    uint64_t hash = 0xCBF29CE484222325;
    for (; *message; message++)
        hash = (hash ^ (unsigned char)*message) * 0x100000001B3;
    size_t capacity = COUNT_OF(diagnostics->recent_hashes);
    for (size_t i = 0; i < capacity; i++)
        if (diagnostics->recent_hashes[i] == hash)
            return true;
    diagnostics->recent_hashes[diagnostics->printed_count++ % capacity] = hash;
    return false;
}

static const char *spell_location(Arena *arena, Location location)
{
    if (!location.file)
        return "clunkcc";
    return arena_format(arena, "%s:%u:%u", location.file->path, location.line, location.column);
}

__attribute__((format(printf, 5, 0))) static void report(Diagnostics *diagnostics,
                                                         Location location, const char *label,
                                                         const char *option, const char *format,
                                                         va_list arguments)
{
    Arena *arena = arena_create();
    const char *message = arena_format(arena, "%s: %s: %s", spell_location(arena, location), label,
                                       arena_format_list(arena, format, arguments));
    if (option) {
        const char *promotion = strcmp(label, "error") == 0 ? "-Werror," : "";
        message = arena_format(arena, "%s [%s-W%s]", message, promotion, option);
    }
    if (strcmp(label, "note") != 0)
        diagnostics->is_muted = is_repeat(diagnostics, message);
    if (!diagnostics->is_muted) {
        fprintf(diagnostics->stream, "%s\n", message);
        if (location.file)
            quote_line(arena, diagnostics->stream, location);
    }
    arena_destroy(arena);
}

void report_error(Diagnostics *diagnostics, Location location, const char *format, ...)
{
    diagnostics->error_count++;
    va_list arguments;
    va_start(arguments, format);
    report(diagnostics, location, "error", NULL, format, arguments);
    va_end(arguments);
}

bool report_warning(Diagnostics *diagnostics, Warning warning, Location location,
                    const char *format, ...)
{
    if (diagnostics->severity[warning] == SEVERITY_IGNORED)
        return false;
    bool is_error = diagnostics->severity[warning] == SEVERITY_ERROR;
    diagnostics->error_count += is_error;
    va_list arguments;
    va_start(arguments, format);
    report(diagnostics, location, is_error ? "error" : "warning", warning_name(warning), format,
           arguments);
    va_end(arguments);
    return !diagnostics->is_muted;
}

void report_note(Diagnostics *diagnostics, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(diagnostics, location, "note", NULL, format, arguments);
    va_end(arguments);
}
