// A kernel may name a static variable or function of another file, whose address only that file's
// host code can take. The exporter leaves the address in a section, as a static local does.
#include "target/host/host_writer.h"

static const char *record_text(Arena *arena, Export export)
{
    return arena_format(arena, " CLUNK_EXPORT(%s, %zu, %s)", export.borrower, export.object->index,
                        export.object->name);
}

void export_block_scope_objects(HostWriter *writer, const ExportList *exports)
{
    FOR_EACH (export, *exports)
        if (export.object->declaration_end)
            rewriter_insert_after(writer->rewriter, export.object->declaration_end,
                                  record_text(writer->arena, export));
}

void write_exports(const HostWriter *writer, Writer *out, const ExportList *exports)
{
    write_blank_line(out);
    write_line(out, "/* ==== What the kernels of other files name ==== */");
    write_blank_line(out);
    FOR_EACH (export, *exports) {
        const Object *object = export.object;
        write_line(out, "CLUNK_HIDDEN const char %s_%zu = 0;%s", export.borrower, object->index,
                   object->declaration_end ? "" : record_text(writer->arena, export));
        if (object->size && !object->declaration_end)
            write_line(out, "CLUNK_CHECK_SIZE(%s, %zu);", object->name, (size_t)object->size);
    }
}

void write_borrowings(const HostWriter *writer, Writer *out, const char *symbol)
{
    write_blank_line(out);
    write_line(out,
               "extern CLUNK_HIDDEN ClunkModule %s __attribute__((__alias__(\"clunk_module\")));",
               symbol);
    FOR_EACH (object, writer->program->objects)
        if (object->file != 0)
            write_line(out, "CLUNK_BORROW(%s, %zu) /* %s */", symbol, object->index, object->name);
}
