#include "source/copier.h"

#include "support/writer.h"

static void put_bytes(Copier *copier, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        // To a C compiler a null byte is a blank, but it would end our text.
        char byte = (char)(bytes[i] ? bytes[i] : ' ');
        putc_unlocked(byte, copier->out);
        copier->column = byte == '\n' || byte == '\r' ? 0 : copier->column + 1;
        if (byte == '\r')
            continue;
        copier->follows_splice = byte == '\n' && copier->last == '\\';
        copier->last = byte;
    }
}

// Beside a line splice, the neighbouring character is out of sight.
static void put_apart(Copier *copier, const char *bytes, size_t size)
{
    if (size == 0)
        return;
    bool is_beside_splice = copier->follows_splice || (bytes[0] == '\\' && copier->last != '\n');
    if (is_beside_splice || could_join(copier->last, bytes[0]))
        put_bytes(copier, " ", 1);
    put_bytes(copier, bytes, size);
}

// Text that has been pushed to the right starts a new line with the same number.
void copier_realign(Copier *copier)
{
    enum { MAX_COLUMN = 4096 }; // gcc tracks none beyond it.
    const char *text = copier->inclusion->file->source.text, *at = text + copier->offset;
    bool was_displaced = copier->is_displaced;
    copier->is_displaced = false;
    if (!was_displaced || strchr("\r\n", at[strspn(at, " \t;,)")]))
        return;
    size_t column = 0;
    for (; at > text && at[-1] != '\n' && at[-1] != '\r'; at--)
        if (++column == MAX_COLUMN)
            return;
    if (copier->column > column) {
        copier_interrupt(copier);
        copier_resume(copier);
    }
    while (copier->column < column)
        put_bytes(copier, " ", 1);
}

static void copy_to_offset(Copier *copier, size_t offset)
{
    if (offset > copier->offset)
        copier_realign(copier);
    put_apart(copier, copier->inclusion->file->source.text + copier->offset,
              offset - copier->offset);
    copier->offset = offset;
}

Copier copier_start(Arena *arena, FILE *out, const Inclusion *inclusion)
{
    Copier copier = {.arena = arena, .out = out, .inclusion = inclusion, .line = 1, .last = '\n'};
    copier_resume(&copier);
    return copier;
}

void copier_finish(Copier *copier)
{
    copy_to_offset(copier, copier->inclusion->file->source.size);
    copier_interrupt(copier);
}

void copier_copy_to(Copier *copier, const Lexeme *token)
{
    copy_to_offset(copier, token->start);
    copier->line = token->line;
}

void copier_drop_through(Copier *copier, const Lexeme *token)
{
    copier->offset = token->end;
    copier_move_down(copier, token->end_line);
}

void copier_drop(Copier *copier, const Lexeme *token)
{
    copier_copy_to(copier, token);
    copier_drop_through(copier, token);
}

void copier_put(Copier *copier, const char *text)
{
    put_apart(copier, text, strlen(text));
}

void copier_move_down(Copier *copier, unsigned line)
{
    for (; copier->line < line; copier->line++)
        put_bytes(copier, "\n", 1);
}

void copier_interrupt(Copier *copier)
{
    while (copier->last != '\n' || copier->follows_splice)
        put_bytes(copier, "\n", 1);
}

void copier_resume(Copier *copier)
{
    const Inclusion *inclusion = copier->inclusion;
    while (copier->numbering + 1 < inclusion->numberings.count &&
           inclusion->numberings.items[copier->numbering + 1].line <= copier->line)
        copier->numbering++;
    Numbering numbering = inclusion->numberings.items[copier->numbering];
    fprintf(copier->out, "#line %u %s\n", numbering.number + (copier->line - numbering.line),
            quote_bytes(copier->arena, numbering.path, strlen(numbering.path)));
}
