// A kernel may name a static variable or function of another file, whose address only that file's
// host code can take. The lender leaves the address in a section, as a static local does.
#include "target/host/host_writer.h"

static const char *record_text(Arena *arena, Loan loan)
{
    return arena_format(arena, " CLUNK_LEND(%s, %zu, %s)", loan.borrower, loan.object->index,
                        loan.object->name);
}

void lend_block_scope_objects(HostWriter *writer, const LoanList *loans)
{
    FOR_EACH (loan, *loans)
        if (loan.object->declaration_end)
            rewriter_insert_after(writer->rewriter, loan.object->declaration_end,
                                  record_text(writer->arena, loan));
}

void write_loans(const HostWriter *writer, Writer *out, const LoanList *loans)
{
    write_blank_line(out);
    write_line(out, "/* ==== What the kernels of other files name ==== */");
    write_blank_line(out);
    FOR_EACH (loan, *loans) {
        const Object *object = loan.object;
        write_line(out, "CLUNK_HIDDEN const char %s_%zu = 0;%s", loan.borrower, object->index,
                   object->declaration_end ? "" : record_text(writer->arena, loan));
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
