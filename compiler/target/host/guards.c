// Puts the guards of place/guards.h into the user's text.
#include "place/guards.h"
#include "ir/token_ranges.h"
#include "target/host/host_writer.h"

#include <clunk/residency.h>
#include <inttypes.h>
#include <string.h>

_Static_assert(SMALL_OBJECT_BYTES == CLUNK_SMALL_OBJECT, "the runtime has another limit");

// Braces would end the life of a compound literal.
static bool takes_comma(const Passage *passage)
{
    return passage->kind == PASSAGE_CLAUSE ||
           (passage->kind == PASSAGE_STATEMENT && passage->makes_object && !passage->parts.count);
}

// Attributes and `__extension__` come before a statement's tokens, and must stay with it.
static bool starts_cleanly(const HostWriter *writer, const Passage *passage)
{
    const char *before = writer->stream->tokens.items[passage->tokens.first - 1].text;
    if (takes_comma(passage) &&
        writer->stream->tokens.items[passage->tokens.first].kind == TOKEN_PRAGMA)
        return false;
    if (passage->kind == PASSAGE_DECLARATION)
        return strchr(";{}", *before) != NULL;
    return passage->kind != PASSAGE_STATEMENT || strchr(";{}:)", *before) ||
           strcmp(before, "else") == 0 || strcmp(before, "do") == 0;
}

static bool fits(const Passage *passage, void *context)
{
    const HostWriter *writer = context;
    return starts_cleanly(writer, passage) &&
           rewriter_can_enclose(writer->rewriter, passage->tokens.first, passage->tokens.last);
}

// The innermost function that has been made of a statement round the token.
static const Function *function_at(const Function *function, size_t token)
{
    FOR_EACH (fork, function->host->forks)
        if (fork->block && range_holds(fork->block->host->outline->tokens, token))
            return function_at(fork->block, token);
    return function;
}

static const char *name_at(const HostWriter *writer, const Function *place, Named variable)
{
    return variable_at(writer, place, variable.name, variable.declaration);
}

static const char *offset_text(const HostWriter *writer, const Function *place, Offset offset)
{
    if (!offset.factor)
        return arena_format(writer->arena, "%" PRIu64 "ul", offset.constant);
    return arena_format(writer->arena, "CLUNK_OFFSET(%s, %" PRIu64 "ul, %" PRIu64 "ul)",
                        name_at(writer, place, offset.variable), offset.factor, offset.constant);
}

static const char *touch_text(const HostWriter *writer, const Function *place, Referent touch)
{
    const char *name = name_at(writer, place, touch.variable);
    if (touch.kind == REFERENT_VARIABLE)
        return arena_format(writer->arena, "CLUNK_TOUCH(&%s, 0, 0)", name);
    return arena_format(writer->arena, "CLUNK_TOUCH(%s, %s, %s)", name,
                        offset_text(writer, place, touch.start),
                        offset_text(writer, place, touch.end));
}

static const char *guard_text(const HostWriter *writer, const Guard *guard)
{
    Arena *arena = writer->arena;
    const Function *place = function_at(guard->function, guard->passage->tokens.first);
    const char *text = guard->writes_back ? "CLUNK_WRITE_BACK()" : "";
    FOR_EACH (touch, guard->touches)
        text = arena_format(arena, "%s%s%s", text, *text ? ", " : "",
                            touch_text(writer, place, touch));
    return guard->allows_residents
               ? arena_format(arena, "%s%sCLUNK_ALLOW_RESIDENTS()", text, *text ? ", " : "")
               : text;
}

static Wrapping wrapping_for(const HostWriter *writer, const Guard *guard, size_t number)
{
    Arena *arena = writer->arena;
    Wrapping wrapping = {.tokens = guard->passage->tokens, .after = "", .depth = WRAPS_GUARD};
    const char *text = guard_text(writer, guard);
    if (guard->passage->kind == PASSAGE_DECLARATION) {
        wrapping.before =
            arena_format(arena, "CLUNK_GUARD_DECLARATION(%zu, (%s, 0)) ", number, text);
    } else if (takes_comma(guard->passage)) {
        wrapping.before = arena_format(arena, "%s, ", text);
    } else {
        wrapping.before = arena_format(arena, "{ %s; ", text);
        wrapping.after = " }";
    }
    return wrapping;
}

void add_guards(HostWriter *writer)
{
    // Guards answer only for the code that clang has seen.
    if (writer->program->runs_by_levels || writer->asks_which_compiler)
        return;
    Guards plan = place_guards(writer->program, fits, writer);
    FOR_EACH (function, plan.functions)
        LIST_PUSH(writer->arena, writer->wrappings,
                  (Wrapping){function->tokens, "{ CLUNK_GUARDED ", " }", WRAPS_FUNCTION});
    FOR_EACH (guard, plan.guards)
        LIST_PUSH(writer->arena, writer->wrappings, wrapping_for(writer, &guard, guard_index));
}
