// Applies all edits to the user's text, in an order that lets them nest.
#include "place/forks.h"
#include "source/moves.h"
#include "target/host/host_writer.h"

#include <stdlib.h>
#include <string.h>

const Function *definition_around(const Function *function)
{
    while (function->parent)
        function = function->parent;
    return function;
}

TokenRange whole_statement(const HostWriter *writer, const Function *function)
{
    TokenRange tokens =
        function->host->outline ? function->host->outline->tokens : function->tokens;
    while (function->kind == FUNCTION_LOOP &&
           writer->stream->tokens.items[tokens.first - 1].kind == TOKEN_PRAGMA)
        tokens.first--;
    return tokens;
}

const char *append_item(Arena *arena, const char *list, const char *item)
{
    return arena_format(arena, "%s%s%s", list, *list && *item ? ", " : "", item);
}

void declare(HostWriter *writer, const Function *user, const char *declaration)
{
    user = definition_around(user);
    const char *key = arena_format(writer->arena, "%zu %s", user->index, declaration);
    if (map_find_text(&writer->declared, key))
        return;
    map_set_text(writer->arena, &writer->declared, key, writer);
    const char *first = arena_format(writer->arena, "%zu", user->index);
    if (!map_find_text(&writer->declared, first))
        rewriter_insert_before(writer->rewriter, user->first_token, "CLUNK_QUIET ");
    map_set_text(writer->arena, &writer->declared, first, writer);
    rewriter_insert_before(writer->rewriter, user->first_token,
                           arena_format(writer->arena, "%s; ", declaration));
}

// An inline definition may not use static functions (C11 6.7.4), and stubs are. The prototype is
// for -Wmissing-prototypes.
static void make_weak(HostWriter *writer, const Function *function)
{
    const HostForm *form = function->host;
    rewriter_replace(writer->rewriter, form->inline_keyword, "__attribute__((__weak__))");
    if (!form->result_type || function->is_variadic)
        return;
    const char *types = form->parameters.count ? "" : "void";
    FOR_EACH (parameter, form->parameters)
        types = append_item(writer->arena, types, parameter.type);
    declare(writer, function,
            arena_format(writer->arena, "%s (%s)(%s)", form->result_type, function->name, types));
}

static void end_declarations(HostWriter *writer, const Function *function)
{
    if (!map_find_text(&writer->declared, arena_format(writer->arena, "%zu", function->index)))
        return;
    if (function->host->inline_keyword)
        make_weak(writer, function);
    rewriter_insert_before(writer->rewriter, function->first_token, "CLUNK_LOUD \n");
}

void wrap(HostWriter *writer, TokenRange tokens, int depth, const char *before, const char *after)
{
    LIST_PUSH(writer->arena, writer->wrappings, (Wrapping){tokens, before, after, depth});
}

void drop_tokens(HostWriter *writer, size_t first, size_t end)
{
    for (size_t token = first; token < end; token++)
        rewriter_replace(writer->rewriter, token, "");
}

bool token_is_text(const HostWriter *writer, size_t token, const char *text)
{
    return strcmp(writer->stream->tokens.items[token].text, text) == 0;
}

static bool names_a_register(const HostWriter *writer, size_t token)
{
    for (; !token_is_text(writer, token, ";") && !token_is_text(writer, token, "{"); token++)
        if (token_is_text(writer, token, "asm") || token_is_text(writer, token, "__asm") ||
            token_is_text(writer, token, "__asm__"))
            return true;
    return false;
}

// Stubs take the addresses of variables, which `register` forbids.
void drop_register_keywords(HostWriter *writer, const Function *function)
{
    for (size_t token = function->first_token; token < function->tokens.last; token++) {
        if (!token_is_text(writer, token, "register") || names_a_register(writer, token))
            continue;
        const Token *keyword = &writer->stream->tokens.items[token];
        bool is_implicit_int =
            keyword[-1].kind != TOKEN_IDENTIFIER &&
            (token_is_text(writer, token + 1, "*") || strchr(";,=[", *keyword[2].text));
        rewriter_replace(writer->rewriter, token, is_implicit_int ? "int" : "");
    }
}

void mark_definition(HostWriter *writer, const Function *function)
{
    static const char *const names[] = {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__",
                                        "__builtin_FUNCTION"};
    bool has_moves = writer->has_moves[function->index];
    if (function->file != 0 ||
        (!has_moves && !function->host->is_cloned && !function->host->inlets.count))
        return;
    const char *before = has_moves ? BEGIN_DEFINITION : "",
               *after = has_moves ? END_DEFINITION : "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t token = function->tokens.first;
        while (token < function->tokens.last && !token_is_text(writer, token, names[i]))
            token++;
        if (token == function->tokens.last)
            continue;
        bool is_called = strcmp(names[i], "__builtin_FUNCTION") == 0;
        before = arena_format(writer->arena,
                              is_called ? "\n#define %s() ((const char *)\"%s\")\n%s"
                                        : "\n#define %s \"%s\"\n%s",
                              names[i], function->name, before);
        after = arena_format(writer->arena, "%s\n#undef %s\n", after, names[i]);
    }
    wrap(writer, (TokenRange){function->first_token, function->tokens.last}, WRAPS_MOVE, before,
         after);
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

void apply_wrappings(HostWriter *writer)
{
    Wrapping *wrappings = writer->wrappings.items;
    if (!wrappings)
        return;
    qsort(wrappings, writer->wrappings.count, sizeof *wrappings, compare_outer_first);
    FOR_EACH (wrapping, writer->wrappings)
        rewriter_insert_before(writer->rewriter, wrapping.tokens.first, wrapping.before);
    for (size_t i = writer->wrappings.count; i-- > 0;)
        rewriter_insert_after(writer->rewriter, wrappings[i].tokens.last, wrappings[i].after);
}

static void edit_function(HostWriter *writer, const Function *function)
{
    if (function->kind == FUNCTION_SOURCE && function->spawns)
        drop_register_keywords(writer, function);
    if (function->kind == FUNCTION_LOOP)
        edit_loop(writer, function);
    if (function->kind == FUNCTION_INLET && is_outlined(function))
        edit_inlet(writer, function);
    add_frame(writer, function);
}

void edit_host_code(HostWriter *writer)
{
    const FunctionList *functions = &writer->program->functions;
    FOR_EACH (function, *functions)
        if (function->file == 0)
            rename_thread_locals(writer, function);
    rename_shared_variables(writer);
    add_reducer_edits(writer);
    FOR_EACH (function, *functions)
        if (function->file == 0 && function->kind != FUNCTION_LIBRARY)
            edit_function(writer, function);
    FOR_EACH (function, *functions)
        edit_spawns(writer, function);
    FOR_EACH (function, *functions) {
        end_declarations(writer, function);
        mark_definition(writer, function);
    }
    add_guards(writer);
    apply_wrappings(writer);
}
