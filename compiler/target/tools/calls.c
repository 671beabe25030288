// Marks a spawned call. The parent evaluates the operands into a record, and the child does the
// rest:
//
//     x = spawn f(a);      (p = &(struct ...){&(x), a}, BEGIN, *p->clunk_0 = f(p->clunk_1), END);
//
// Unlike a statement expression, this lets compound literals among the operands live on.
#include "target/tools/hooks.h"

#include <string.h>

typedef struct {
    HostWriter *writer;
    Arena *arena;
    const Fork *fork;
    const char *record;   // Names both the struct and the pointer to it.
    size_t first_operand; // An inlet and a declared variable are simply named.
} SpawnedCall;

static const char *list_operands(const SpawnedCall *call, size_t first, size_t end)
{
    const char *list = "";
    for (size_t i = first; i < end; i++) {
        bool is_erased = strcmp(call->fork->operands.items[i].type, "const volatile void *") == 0;
        list = append_item(call->arena, list,
                           arena_format(call->arena, "%s%s->clunk_%zu",
                                        is_erased ? "(void *)(ClunkWord)" : "", call->record, i));
    }
    return list;
}

static const char *result_text(const SpawnedCall *call)
{
    const Fork *fork = call->fork;
    size_t first = fork->first_argument;
    return arena_format(call->arena, "%s(%s)(%s)", fork->casts,
                        fork->callee ? fork->callee : list_operands(call, first - 1, first),
                        list_operands(call, first, first + fork->argument_count));
}

static const char *delivery_text(const SpawnedCall *call, const char *result)
{
    const Fork *fork = call->fork;
    if (fork->inlet)
        return arena_format(
            call->arena, "%s(%s)", call->writer->stream->tokens.items[fork->inlet->host->name].text,
            append_item(call->arena, result,
                        list_operands(call, fork->first_argument + fork->argument_count,
                                      fork->operands.count)));
    if (fork->erases_target)
        return arena_format(call->arena, "*(void *volatile *)%s->clunk_0 = (void *)%s",
                            call->record, result);
    return arena_format(call->arena, "(*%s->clunk_0)%s%s %s %s", call->record,
                        fork->member ? "." : "", fork->member ? fork->member : "",
                        fork->assignment ? fork->assignment : "=", result);
}

static const char *child_text(const SpawnedCall *call)
{
    const Fork *fork = call->fork;
    const char *result = result_text(call);
    if (fork->is_arm) // The assignment is left to the parent.
        return arena_format(call->arena,
                            "__extension__({ __auto_type clunk_result = %s; "
                            "clunk_tool_end_child(clunk_frame); clunk_result; })",
                            result);
    if (fork->result_type && !fork->assignment && !fork->inlet)
        result = arena_format(
            call->arena,
            "__extension__({ __auto_type clunk_result = %s; CLUNK_KEEP_COPY(clunk_result); })",
            result);
    if (!fork->result_type || fork->declared_name)
        return result;
    if (!fork->inlet && (!fork->assignment || strcmp(fork->assignment, "=") == 0))
        return delivery_text(call, result);
    return arena_format(call->arena,
                        "__extension__({ __auto_type clunk_result = %s; "
                        "clunk_tool_begin_inlet(clunk_frame); %s; })",
                        result, delivery_text(call, "clunk_result"));
}

// The child of a declaration ends in one more declarator, after the variable has its value.
static const char *ending_text(const SpawnedCall *call)
{
    if (call->fork->is_arm)
        return ")";
    if (!call->fork->declared_name)
        return is_tested_spawn(call->writer, call->fork) ? ", clunk_tool_end_child(clunk_frame), 0)"
                                                         : ", clunk_tool_end_child(clunk_frame))";
    FOR_EACH (edit, call->fork->declaration)
        if (*edit.replacement) // It spells out __auto_type, which allows only one declarator.
            rewriter_replace(call->writer->rewriter, edit.token, edit.replacement);
    return arena_format(call->arena,
                        "), *%s_end __attribute__((__unused__)) = "
                        "(clunk_tool_end_child(clunk_frame), (void *)0)",
                        call->record);
}

// Leaves only the operands of the spawn's tokens. Returns the fields that receive them.
static const char *isolate_operands(const SpawnedCall *call)
{
    const Fork *fork = call->fork;
    const char *fields = "";
    size_t next = fork->tokens.first;
    for (size_t i = call->first_operand; i < fork->operands.count; i++) {
        Operand operand = fork->operands.items[i];
        drop_tokens(call->writer, next, operand.tokens.first);
        next = operand.tokens.last + 1;
        wrap(call->writer, operand.tokens, WRAPS_OPERAND, operand.is_addressed ? "&(" : "",
             operand.is_addressed ? "), " : ", ");
        fields = arena_format(call->arena, "%s%s clunk_%zu; ", fields, operand.type, i);
    }
    drop_tokens(call->writer, next, fork->tokens.last + 1);
    return fields;
}

const char *instrument_spawned_call(HostWriter *writer, const Function *function, const Fork *fork)
{
    Arena *arena = writer->arena;
    const char *record = arena_format(arena, "clunk_operands_%zu", fork->tokens.last);
    SpawnedCall call = {writer, arena, fork, record, fork->inlet || fork->declared_name};
    const char *fields = isolate_operands(&call);
    const char *rest = arena_format(arena, "clunk_tool_begin_child(clunk_frame, %s), %s%s",
                                    site_text(writer, function, fork->location), child_text(&call),
                                    ending_text(&call));
    if (!*fields) {
        wrap(writer, fork->tokens, WRAPS_CILK, "(", rest);
        return "";
    }
    // Within the function, the names of the types may be hidden.
    rewriter_insert_before(writer->rewriter, definition_around(function)->first_token,
                           arena_format(arena, "__extension__ struct %s { %s}; ", record, fields));
    wrap(writer, fork->tokens, WRAPS_CILK,
         arena_format(arena, "(%s = __extension__ &(struct %s){", record, record),
         arena_format(arena, "}, %s", rest));
    return arena_format(arena, "struct %s *%s; ", record, record);
}
