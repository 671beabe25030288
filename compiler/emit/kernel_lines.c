// #line directives, so that a driver's messages name the user's own lines. There is one wherever
// the source line changes, and one before each access to memory; the lines between them drift.
#include "emit/kernel_writer.h"
#include "ir/walk.h"

#include <string.h>

// Becomes a directive once the kernel is whole, and its own line numbers are known.
static const char placeholder[] = "#line in the kernel";

static bool is_access(const Expression *expression, const void *context)
{
    (void)context;
    return expression->kind == EXPRESSION_LOAD ||
           (expression->kind == EXPRESSION_PART &&
            expression->operands[0]->kind != EXPRESSION_INTEGER);
}

bool accesses_memory(const Expression *expression)
{
    return find_in_expression(expression, is_access, NULL);
}

void write_origin(KernelWriter *writer, Location location, bool must_be_exact)
{
    Location last = writer->origin;
    if (!writer->out.file || !location.file || !location.line ||
        (location.file == last.file && location.line == last.line && !must_be_exact))
        return;
    const char *path = location.file->path;
    if (location.file == last.file)
        write_line(&writer->out, "#line %u", location.line);
    else
        write_line(&writer->out, "#line %u %s", location.line,
                   quote_bytes(writer->arena, path, strlen(path)));
    writer->origin = location;
}

void end_origins(KernelWriter *writer)
{
    if (writer->origin.file)
        fprintf(writer->out.file, "%s\n", placeholder);
    writer->origin = (Location){0};
}

const char *number_own_lines(Arena *arena, const char *kernel, const char *source_name)
{
    const char *slash = strrchr(source_name, '/'), *stem = slash ? slash + 1 : source_name;
    const char *dot = strrchr(stem, '.');
    const char *name =
        arena_format(arena, "%.*s.cl", (int)(dot ? (size_t)(dot - stem) : strlen(stem)), stem);
    TextStream text;
    text_stream_open(&text);
    for (size_t number = 1; *kernel; number++) {
        size_t length = strcspn(kernel, "\n");
        if (length == strlen(placeholder) && memcmp(kernel, placeholder, length) == 0)
            fprintf(text.file, "#line %zu %s\n", number + 1,
                    quote_bytes(arena, name, strlen(name)));
        else
            fprintf(text.file, "%.*s\n", (int)length, kernel);
        kernel += length + (kernel[length] != '\0');
    }
    return text_stream_close(arena, &text);
}
