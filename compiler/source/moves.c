// What is left of the function, and then each piece, is written with all the function's directives
// that change the preprocessor's state, and with the macros put back in between.
#include "source/moves.h"

#include "source/lexer.h"
#include "support/map.h"

// A stretch of the text, all of one piece. Piece 0 is the function itself.
typedef struct {
    const char *start, *end;
    size_t piece;
    bool is_shared; // A directive that every piece repeats.
} Stretch;

typedef LIST(Stretch) Stretches;

typedef struct {
    Arena *arena;
    Stretches stretches;
    IndexList shared;
    LIST(IndexList) pieces; // The stretches of each, apart from the shared ones.
    IndexList open_pieces;
    TextList macros; // That the function defines or undefines.
    int open_conditions;
    int skipped_depth;  // In the later branches of a condition that began before the function.
    TextList leftovers; // Directives that belong to such conditions.
} Definition;

static void add_stretch(Definition *definition, const char *start, const char *end, bool is_shared)
{
    if (start == end || definition->skipped_depth)
        return;
    Arena *arena = definition->arena;
    size_t piece = LIST_LAST(definition->open_pieces), index = definition->stretches.count;
    LIST_PUSH(arena, definition->stretches, (Stretch){start, end, piece, is_shared});
    if (is_shared)
        LIST_PUSH(arena, definition->shared, index);
    else
        LIST_PUSH(arena, definition->pieces.items[piece], index);
}

static void open_piece(Definition *definition)
{
    LIST_PUSH(definition->arena, definition->open_pieces, definition->pieces.count);
    LIST_PUSH(definition->arena, definition->pieces, (IndexList){0});
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Returns false if the directive belongs to a condition that began before the function.
static bool follow_condition(Definition *definition, const char *name)
{
    bool opens = starts_with(name, "if"), closes = same_text(name, "endif");
    if (definition->skipped_depth) {
        definition->skipped_depth += opens - closes;
        if (!definition->skipped_depth)
            LIST_PUSH(definition->arena, definition->leftovers, "#endif");
        return false;
    }
    if (opens || definition->open_conditions) {
        definition->open_conditions += opens - closes;
        return true;
    }
    if (closes)
        LIST_PUSH(definition->arena, definition->leftovers, "#endif");
    else
        definition->skipped_depth = 1;
    return false;
}

static bool changes_state(Definition *definition, const LexemeList *words)
{
    const char *name = word_at(words, 1), *operand = word_at(words, 2);
    if (same_text(name, "pragma"))
        return strstr(operand, "_macro") || same_text(operand, "pack") ||
               same_text(word_at(words, 3), "diagnostic");
    if (!same_text(name, "define") && !same_text(name, "undef"))
        return false;
    if (!contains_text(&definition->macros, operand))
        LIST_PUSH(definition->arena, definition->macros, operand);
    return true;
}

// Returns the end of the definition's text.
static const char *read_definition(Definition *definition, const char *text, size_t size)
{
    Lexer lexer = lexer_start(definition->arena, text, size);
    LexemeList words = {0};
    const char *rest = text;
    open_piece(definition);
    while (lexer_read_line(&lexer, &words)) {
        if (!same_text(word_at(&words, 0), "#"))
            continue;
        const char *name = word_at(&words, 1);
        const char *start = text + words.items[0].start, *end = text + LIST_LAST(words).end;
        bool is_condition =
            starts_with(name, "if") || starts_with(name, "el") || same_text(name, "endif");
        if (!is_condition && !starts_with(name, "clunk_") && !changes_state(definition, &words))
            continue;
        add_stretch(definition, rest, start, false);
        rest = end;
        if (same_text(name, "clunk_end_definition"))
            break;
        if (same_text(name, "clunk_move"))
            open_piece(definition);
        else if (same_text(name, "clunk_end_move"))
            definition->open_pieces.count--;
        else if (!is_condition || follow_condition(definition, name))
            add_stretch(definition, start, end, true);
    }
    return rest;
}

static void write_piece(const Definition *definition, size_t piece, FILE *out)
{
    const IndexList *own = &definition->pieces.items[piece], *shared = &definition->shared;
    for (size_t i = 0, k = 0; i < own->count || k < shared->count;) {
        bool is_own = k == shared->count || (i < own->count && own->items[i] < shared->items[k]);
        size_t index = is_own ? own->items[i++] : shared->items[k++];
        Stretch stretch = definition->stretches.items[index];
        fwrite(stretch.start, 1, (size_t)(stretch.end - stretch.start), out);
        // The text after a directive has the newline that ends it.
        if (!is_own && (i == own->count || own->items[i] != index + 1))
            fputc('\n', out);
    }
}

static void write_definition(const Definition *definition, FILE *out)
{
    FOR_EACH (directive, definition->leftovers)
        fprintf(out, "%s\n", directive);
    for (size_t piece = 1; piece < definition->pieces.count; piece++)
        FOR_EACH (macro, definition->macros)
            fprintf(out, "#pragma push_macro(\"%s\")\n", macro);
    for (size_t piece = 0; piece < definition->pieces.count; piece++) {
        FOR_EACH (macro, definition->macros)
            if (piece)
                fprintf(out, "#pragma pop_macro(\"%s\")\n", macro);
        write_piece(definition, piece, out);
        // The text after the function closes those of the last piece.
        for (int i = 0; piece + 1 < definition->pieces.count && i < definition->open_conditions;
             i++)
            fputs("#endif\n", out);
    }
}

void write_with_moves(Arena *arena, const char *text, FILE *out)
{
    const char *end = text + strlen(text);
    for (const char *mark; (mark = strstr(text, BEGIN_DEFINITION));) {
        fwrite(text, 1, (size_t)(mark + 1 - text), out);
        Definition definition = {.arena = arena};
        const char *start = mark + strlen(BEGIN_DEFINITION);
        text = read_definition(&definition, start, (size_t)(end - start));
        write_definition(&definition, out);
    }
    fputs(text, out);
}
