// Marks frames, syncs, loops and spawned statements. Nothing is outlined: the text stays in place.
// A spawn or a loop with an obstacle is serial on the threads, and so it is for a tool.
#include "ir/token_ranges.h"
#include "ir/walk.h"
#include "target/tools/hooks.h"

#include <string.h>

static const char *quote(Arena *arena, const char *text)
{
    return quote_bytes(arena, text, strlen(text));
}

// `part` says what the site is of, if not of the whole definition.
static const char *site_of_part(Arena *arena, const char *part, const Function *function,
                                Location location)
{
    const char *name = arena_format(arena, "%s%s", part, definition_around(function)->name);
    return arena_format(arena, "CLUNK_SITE(%s, %s, %u)", quote(arena, location.file->path),
                        quote(arena, name), location.line);
}

const char *site_text(const HostWriter *writer, const Function *function, Location location)
{
    return site_of_part(writer->arena, "", function, location);
}

static const char *site_at(const HostWriter *writer, const Function *function, size_t token)
{
    return site_text(writer, function, writer->stream->tokens.items[token].location);
}

static void instrument_loop(HostWriter *writer, const Function *function)
{
    const HostLoop *loop = function->host->loop;
    if (loop->obstacle)
        return;
    wrap(writer, whole_statement(writer, function), WRAPS_CILK,
         arena_format(writer->arena, "{ CLUNK_LOOP(%s); ",
                      site_text(writer, function, function->location)),
         " clunk_tool_leave_loop(clunk_loop, clunk_unused); }");
    wrap(writer, whole_statement(writer, loop->body), WRAPS_MOVE, "{ CLUNK_ITERATION; ", " }");
}

// The child's own frame starts after the keyword, and so lies within this.
static void instrument_block(HostWriter *writer, const Function *function, const Function *block)
{
    TokenRange tokens = whole_statement(writer, block);
    wrap(writer, tokens, WRAPS_CILK,
         arena_format(writer->arena, "{ clunk_tool_begin_child(clunk_frame, %s); ",
                      site_at(writer, function, tokens.first)),
         " clunk_tool_end_child(clunk_frame); }");
}

bool mentions(const HostWriter *writer, TokenRange tokens, const char *word)
{
    for (size_t token = tokens.first; token <= tokens.last; token++)
        if (token_is_text(writer, token, word))
            return true;
    return false;
}

// A cilk_scope waits only for its own children. But no jump may enter a frame, and a sync inside a
// scope waits for the whole function's. Such a scope just ends with a sync, as on the threads.
static bool can_be_frame(const HostWriter *writer, const Function *function, TokenRange scope)
{
    TokenRange before = {function->tokens.first, scope.first};
    bool has_case = mentions(writer, scope, "case") || mentions(writer, scope, "default");
    return !mentions(writer, function->tokens, "goto") && !mentions(writer, scope, "_Cilk_sync") &&
           !(has_case && mentions(writer, before, "switch"));
}

static void instrument_sync(HostWriter *writer, const Function *function, const Instruction *sync)
{
    Arena *arena = writer->arena;
    TokenRange tokens = sync->sync_tokens;
    bool is_at_end = sync->sync_kind == SYNC_SCOPE_END || sync->sync_kind == SYNC_BLOCK_END;
    const char *call =
        arena_format(arena, "clunk_tool_sync(clunk_frame, %s)",
                     site_at(writer, function, is_at_end ? tokens.last : tokens.first));
    // OpenCilk evaluates the result of a `return` first, and then leaves the frame.
    bool is_late = !writer->stream->is_cilk5 && token_is_text(writer, tokens.first, "return");
    if (sync->sync_kind == SYNC_STATEMENT)
        rewriter_replace(writer->rewriter, tokens.first, call);
    else if (sync->sync_kind == SYNC_BEFORE_JUMP && !is_late)
        wrap(writer, tokens, WRAPS_CILK, arena_format(arena, "{ %s; ", call), " }");
    else if (sync->sync_kind == SYNC_SCOPE_END && can_be_frame(writer, function, tokens))
        wrap(writer, tokens, WRAPS_SYNC,
             arena_format(arena, "{ CLUNK_FRAME(%s); ",
                          site_of_part(arena, "a cilk_scope in ", function,
                                       writer->stream->tokens.items[tokens.first].location)),
             " }");
    else if (is_at_end)
        sync_at_end(writer, tokens, call);
}

static void add_tool_frame(HostWriter *writer, const Function *function, const char *declarations)
{
    TokenRange tokens = whole_statement(writer, function);
    tokens.first += function->kind == FUNCTION_BLOCK;
    wrap(writer, tokens, WRAPS_FRAME,
         arena_format(writer->arena, "{ CLUNK_FRAME(%s); %s",
                      site_of_part(writer->arena, function->parent ? "a block in " : "", function,
                                   function->location),
                      declarations),
         " }");
}

static void instrument_function(HostWriter *writer, const Function *function, const char *opening)
{
    InstructionList instructions = all_instructions(writer->arena, function);
    const char *declarations = opening ? opening : "";
    bool has_children = false;
    FOR_EACH (instruction, instructions) {
        const Fork *fork = instruction->spawn ? instruction->spawn->syntax.fork : NULL;
        if (!fork || fork->obstacle)
            continue;
        has_children = true;
        if (fork->block)
            instrument_block(writer, function, fork->block);
        else
            declarations = arena_format(writer->arena, "%s%s", declarations,
                                        instrument_spawned_call(writer, function, fork));
    }
    if (has_children || opening)
        add_tool_frame(writer, function, declarations);
    if (!has_children)
        return;
    FOR_EACH (instruction, instructions)
        if (instruction->kind == INSTRUCTION_SYNC)
            instrument_sync(writer, function, instruction);
}

void add_frames_and_children(HostWriter *writer, const char *const *openings)
{
    FOR_EACH (function, writer->program->functions) {
        if (function->file != 0 || function->kind == FUNCTION_LIBRARY)
            continue;
        if (function->kind == FUNCTION_SOURCE && function->spawns)
            drop_register_keywords(writer, function);
        if (function->kind == FUNCTION_LOOP)
            instrument_loop(writer, function);
        instrument_function(writer, function, openings[function->index]);
    }
}

void add_structure_hooks(HostWriter *writer)
{
    size_t count = writer->program->functions.count;
    add_frames_and_children(writer, NEW_ARRAY(writer->arena, const char *, count));
}
