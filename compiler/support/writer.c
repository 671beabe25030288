#include "support/writer.h"

#include <stdbool.h>
#include <stdlib.h>

static void write_between(Writer *out, const char *prefix, const char *format, va_list arguments,
                          const char *suffix)
{
    if (!out->file)
        return;
    fprintf(out->file, "%*s%s", 4 * out->depth, "", prefix);
    vfprintf(out->file, format, arguments);
    fprintf(out->file, "%s\n", suffix);
}

void write_line(Writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_between(out, "", format, arguments, "");
    va_end(arguments);
}

void write_blank_line(Writer *out)
{
    if (out->file)
        fputc('\n', out->file);
}

void write_open(Writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_between(out, "", format, arguments, " {");
    va_end(arguments);
    out->depth++;
}

void write_reopen(Writer *out, const char *format, ...)
{
    out->depth--;
    va_list arguments;
    va_start(arguments, format);
    write_between(out, "} ", format, arguments, " {");
    va_end(arguments);
    out->depth++;
}

void write_open_function(Writer *out, const char *signature)
{
    write_line(out, "%s", signature);
    write_line(out, "{");
    out->depth++;
}

void write_close(Writer *out, const char *suffix)
{
    out->depth--;
    write_line(out, "}%s", suffix);
}

void text_stream_open(TextStream *stream)
{
    stream->file = open_memstream(&stream->text, &stream->size);
    if (!stream->file) {
        perror("clunkcc");
        exit(1);
    }
}

char *text_stream_close(Arena *arena, TextStream *stream)
{
    fclose(stream->file);
    char *text = arena_copy_text(arena, stream->text, stream->size);
    free(stream->text);
    return text;
}

const char *quote_bytes(Arena *arena, const char *bytes, size_t size)
{
    char *text = arena_allocate(arena, 4 * size + 3), *end = text;
    *end++ = '"';
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        bool starts_trigraph = byte == '?' && i > 0 && bytes[i - 1] == '?';
        if (byte == '\n')
            end += sprintf(end, "\\n");
        else if (byte == '"' || byte == '\\' || starts_trigraph)
            end += sprintf(end, "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            end += sprintf(end, "\\%03o", byte);
        else
            *end++ = (char)byte;
    }
    *end = '"';
    return text;
}
