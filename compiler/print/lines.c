// #line directives, so that a driver's messages name the user's own lines. There is one wherever
// the source line changes, and one before each access to memory; the lines between them drift.
#include "ir/walk.h"
#include "print/kernel_writer.h"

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

static unsigned index_of_file(KernelWriter *writer, const SourceFile *file)
{
    FOR_EACH (path, writer->places->paths)
        if (strcmp(path, file->path) == 0)
            return (unsigned)path_index;
    LIST_PUSH(writer->arena, writer->places->paths, file->path);
    return (unsigned)writer->places->paths.count - 1;
}

static size_t number_of_place(KernelWriter *writer, Location location)
{
    KernelPlaces *table = writer->places;
    KernelPlace place = {index_of_file(writer, location.file), location.line};
    size_t *number = map_find(&table->numbers, &place, sizeof place);
    if (!number) {
        LIST_PUSH(writer->arena, table->places, place);
        *(number = NEW(writer->arena, size_t)) = table->places.count;
        map_set(writer->arena, &table->numbers, &place, sizeof place, number);
    }
    return *number;
}

// The C library leaves its caller's place, unless it has been resumed since.
static void write_place(KernelWriter *writer, Location place)
{
    if (place.file && place.file->is_library && !writer->function->is_coroutine)
        return;
    bool is_users = place.file && !place.file->is_library;
    write_line(&writer->out, "PLACE(%zu);", is_users ? number_of_place(writer, place) : 0);
}

void write_origin(KernelWriter *writer, Location location, bool may_fault)
{
    if (!writer->out.file)
        return;
    if (may_fault)
        write_place(writer, location);
    Location last = writer->origin;
    if (!location.file || !location.line ||
        (location.file == last.file && location.line == last.line && !may_fault))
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
