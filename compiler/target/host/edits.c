// The edits to the user's text. Only drivers and functions that cannot run on the device change
// much. The rest remain their serial elision, which is what runs when there is no device.
#include "support/map.h"
#include "target/host/host_writer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    HostWriter *writer;
    Wrappings wrappings;
    Map declared; // Prototypes that have been inserted, by their text and place.
} Editor;

// Stubs are defined at the end of the file, when all types are known. Each function that uses one
// is preceded by its prototype.
static void declare(Editor *editor, const Function *user, const char *signature)
{
    while (user->parent)
        user = user->parent;
    Arena *arena = editor->writer->arena;
    const char *key = arena_format(arena, "%zu %s", user->index, signature);
    if (map_find_text(&editor->declared, key))
        return;
    map_set_text(arena, &editor->declared, key, editor);
    rewriter_insert_before(editor->writer->rewriter, user->first_token,
                           arena_format(arena, "%s; ", signature));
}

static void wrap(Editor *editor, TokenRange tokens, const char *before, const char *after)
{
    LIST_PUSH(editor->writer->arena, editor->wrappings,
              (Wrapping){tokens, before, after, WRAPS_CILK});
}

static void offload_calls(Editor *editor, const Function *function)
{
    HostWriter *writer = editor->writer;
    const char *arguments = "";
    FOR_EACH (parameter, function->host_parameters)
        arguments = arena_format(writer->arena, "%s%s%s", arguments, *arguments ? ", " : "",
                                 parameter->name ? parameter->name : "0");
    // Inlined, the stub would enlarge every frame of the recursion.
    declare(editor, function,
            arena_format(writer->arena, "__attribute__((__noinline__)) %s",
                         call_signature(writer, function)));
    const char *format = function->result.kind == TYPE_VOID
                             ? " if (CLUNK_POLL()) { %s(%s); return; } {"
                             : " if (CLUNK_POLL()) return %s(%s); {";
    rewriter_insert_after(
        writer->rewriter, function->tokens.first,
        arena_format(writer->arena, format, stub_name(writer, "call", function), arguments));
    rewriter_insert_before(writer->rewriter, function->tokens.last, "}");
}

// These must stand right before a loop, where the call of the stub now is.
static void drop_loop_hints(HostWriter *writer, const Function *loop)
{
    static const char *const hints[] = {"unroll", "ivdep", "vector", "simd", "clang loop"};
    const Token *tokens = writer->stream->tokens.items;
    for (size_t token = loop->tokens.first - 1; tokens[token].kind == TOKEN_PRAGMA; token--)
        for (size_t i = 0; i < COUNT_OF(hints); i++)
            if (strstr(tokens[token].text, hints[i]))
                rewriter_replace(writer->rewriter, token, "");
}

static void offload_loop(Editor *editor, const Function *loop)
{
    HostWriter *writer = editor->writer;
    const char *call = loop_call(writer, loop, false);
    drop_loop_hints(writer, loop);
    declare(editor, loop, call_signature(writer, loop));
    if (loop->loop_syntax) {
        declare(editor, loop,
                arena_format(writer->arena, "static const ClunkEntry %s",
                             stub_name(writer, "entry", loop)));
        pace_loop(writer, loop);
        wrap(editor, loop->tokens,
             arena_format(writer->arena,
                          "{ ClunkPace clunk_pace = {0}; unsigned long clunk_left; if (!%s) ",
                          call),
             " }");
        return;
    }
    wrap(editor, loop->tokens,
         arena_format(writer->arena, "{ if (!%s) { int clunk_outermost = clunk_begin_loop(); { ",
                      call),
         " } clunk_end_loop(clunk_outermost); } }");
}

static void replace_range(Rewriter *rewriter, size_t first, size_t last, const char *text)
{
    for (size_t token = first; token < last; token++)
        rewriter_replace(rewriter, token, "");
    rewriter_replace(rewriter, last, text);
}

static const char *add_delivery(Editor *editor, const Function *function,
                                const Instruction *instruction)
{
    HostWriter *writer = editor->writer;
    const SpawnSyntax *syntax = &instruction->spawn->syntax;
    Delivery delivery = {
        .name = arena_format(writer->arena, "clunk_deliver_%zu", writer->deliveries.count),
        .target = syntax->target_type,
        .result = instruction->callee->result,
        .assignment = writer->stream->tokens.items[syntax->keyword - 1].text};
    LIST_PUSH(writer->arena, writer->deliveries, delivery);
    declare(editor, function,
            arena_format(writer->arena, "static ClunkDelivery %s", delivery.name));
    return delivery.name;
}

// `x = spawn f(a)` becomes `clunk_spawn_f(&(x), clunk_deliver_0, a)`.
static void defer_spawn(Editor *editor, const Function *function, const Instruction *instruction)
{
    HostWriter *writer = editor->writer;
    Arena *arena = writer->arena;
    const SpawnSyntax *syntax = &instruction->spawn->syntax;
    const char *stub = stub_name(writer, "spawn", instruction->callee);
    const char *comma = syntax->closing > syntax->opening + 1 ? ", " : "";
    declare(editor, function, spawn_signature(writer, instruction->callee));
    if (!syntax->has_target) {
        replace_range(writer->rewriter, syntax->keyword, syntax->opening,
                      arena_format(arena, "%s(0, 0%s", stub, comma));
        return;
    }
    const char *delivery = add_delivery(editor, function, instruction);
    if (syntax->declared_name) {
        replace_range(
            writer->rewriter, syntax->keyword, syntax->opening,
            arena_format(arena, "(%s(&%s, %s%s", stub, syntax->declared_name, delivery, comma));
        rewriter_replace(writer->rewriter, syntax->closing,
                         arena_format(arena, "), %s)", syntax->declared_name));
        return;
    }
    wrap(editor, syntax->target, arena_format(arena, "%s(&(", stub), "");
    replace_range(writer->rewriter, syntax->keyword - 1, syntax->opening,
                  arena_format(arena, "), %s%s", delivery, comma));
}

static void edit_spawn(Editor *editor, const Function *function, const Instruction *instruction)
{
    const Spawn *spawn = instruction->spawn;
    if (spawn->is_deferred) {
        defer_spawn(editor, function, instruction);
    } else if (spawn->is_offloaded) {
        declare(editor, function, call_signature(editor->writer, instruction->callee));
        replace_range(editor->writer->rewriter, spawn->syntax.keyword, spawn->syntax.opening - 1,
                      stub_name(editor->writer, "call", instruction->callee));
    }
}

static void edit_sync(Editor *editor, const Instruction *sync)
{
    HostWriter *writer = editor->writer;
    TokenRange tokens = sync->sync_tokens;
    switch (sync->sync_kind) {
    case SYNC_STATEMENT:
        rewriter_replace(writer->rewriter, tokens.first, "clunk_sync()");
        break;
    case SYNC_SCOPE_END:
        wrap(editor, tokens, "{ ", " clunk_sync(); }");
        break;
    case SYNC_BEFORE_JUMP:
        wrap(editor, tokens, "{ clunk_sync(); ", " }");
        break;
    default:
        rewriter_insert_before(writer->rewriter, tokens.last, "clunk_sync(); ");
    }
}

static bool token_is(const HostWriter *writer, size_t token, const char *text)
{
    return strcmp(writer->stream->tokens.items[token].text, text) == 0;
}

static bool names_a_register(const HostWriter *writer, size_t token)
{
    for (; !token_is(writer, token, ";") && !token_is(writer, token, "{"); token++)
        if (token_is(writer, token, "asm") || token_is(writer, token, "__asm") ||
            token_is(writer, token, "__asm__"))
            return true;
    return false;
}

// Stubs take the addresses of variables, which `register` forbids.
static void drop_register_keywords(HostWriter *writer, const Function *function)
{
    for (size_t token = function->first_token; token < function->tokens.last; token++) {
        if (!token_is(writer, token, "register") || names_a_register(writer, token))
            continue;
        const Token *keyword = &writer->stream->tokens.items[token];
        bool is_implicit_int =
            keyword[-1].kind != TOKEN_IDENTIFIER &&
            (token_is(writer, token + 1, "*") || strchr(";,=[", *keyword[2].text));
        rewriter_replace(writer->rewriter, token, is_implicit_int ? "int" : "");
    }
}

static int compare_outer_first(const void *a, const void *b)
{
    const Wrapping *first = a, *second = b;
    TokenRange left = first->tokens, right = second->tokens;
    if (left.first != right.first)
        return left.first < right.first ? -1 : 1;
    if (left.last != right.last)
        return left.last > right.last ? -1 : 1;
    return (int)first->depth - (int)second->depth;
}

static void apply_wrappings(Editor *editor)
{
    Wrapping *wrappings = editor->wrappings.items;
    if (!wrappings)
        return;
    qsort(wrappings, editor->wrappings.count, sizeof *wrappings, compare_outer_first);
    FOR_EACH (wrapping, editor->wrappings)
        rewriter_insert_before(editor->writer->rewriter, wrapping.tokens.first, wrapping.before);
    for (size_t i = editor->wrappings.count; i-- > 0;)
        rewriter_insert_after(editor->writer->rewriter, wrappings[i].tokens.last,
                              wrappings[i].after);
}

void edit_only_reducers(HostWriter *writer)
{
    Editor editor = {.writer = writer};
    add_reducer_edits(writer, &editor.wrappings);
    apply_wrappings(&editor);
}

void edit_host_code(HostWriter *writer)
{
    Editor editor = {.writer = writer};
    FOR_EACH (function, writer->program->functions) {
        if (function->offloads_calls)
            (function->kind == FUNCTION_LOOP ? offload_loop : offload_calls)(&editor, function);
        if (function->kind == FUNCTION_SOURCE && function->spawns && function->runs_on_host)
            drop_register_keywords(writer, function);
        FOR_EACH (step, function->host_steps) {
            if (step->kind == INSTRUCTION_SPAWN)
                edit_spawn(&editor, function, step);
            else
                edit_sync(&editor, step);
        }
    }
    add_guards(writer, &editor.wrappings);
    add_reducer_edits(writer, &editor.wrappings);
    apply_wrappings(&editor);
    FOR_EACH (object, writer->program->objects)
        if (object->kind == OBJECT_STATIC_LOCAL)
            rewriter_insert_after(writer->rewriter, object->declaration_end,
                                  arena_format(writer->arena, " CLUNK_STATIC_LOCAL(%zu, %s)",
                                               object->index, object->name));
}
