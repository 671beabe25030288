// A spawn becomes a call of a stub, which forks the child or else runs it as the elision would:
//
//     x = spawn f(a, b);      clunk_spawn_7(WHETHER TO FORK, &clunk_frame, &(x), (a), (b));
#include "target/host/host_writer.h"

#include <string.h>

typedef struct {
    HostWriter *writer;
    const Function *parent;
    const Fork *fork;
    size_t number;
} Spawner;

static const char *name_of(const Spawner *spawner, const char *noun)
{
    return arena_format(spawner->writer->arena, "clunk_%s_%zu", noun, spawner->number);
}

static const char *stub_signature(const Spawner *spawner, const char *parameters)
{
    Arena *arena = spawner->writer->arena;
    const char *signature =
        arena_format(arena, "CLUNK_INLINE void %s(%s)", name_of(spawner, "spawn"),
                     append_item(arena, "int clunk_forks, ClunkFrame **clunk_frame", parameters));
    declare(spawner->writer, spawner->parent, signature);
    return signature;
}

// Up to the operands.
static const char *call_opening(const Spawner *spawner)
{
    HostWriter *writer = spawner->writer;
    return arena_format(writer->arena, "%s(%s, &%s", name_of(spawner, "spawn"),
                        fork_condition(writer, spawner->parent),
                        frame_name(writer, spawner->parent));
}

static void write_descriptor(const Spawner *spawner, const char *record, const char *run,
                             const char *deliver)
{
    HostWriter *writer = spawner->writer;
    write_line(writer->stubs,
               "static const ClunkSpawn %s = {&%s, %s, %s, sizeof(%s), __alignof__(%s)};",
               name_of(spawner, "child"), site_name(writer, spawner->parent), run, deliver, record,
               record);
}

static void write_fork(const Spawner *spawner, const char *record, const char *values)
{
    Writer *out = spawner->writer->stubs;
    write_line(out, "%s clunk_record = {%s};", record, *values ? values : "0");
    write_line(out, "if (clunk_fork(clunk_frame, &%s, &clunk_record)) return;",
               name_of(spawner, "child"));
}

static void open_callback(const Spawner *spawner, const char *verb, const char *record)
{
    Writer *out = spawner->writer->stubs;
    write_open_function(out,
                        arena_format(spawner->writer->arena, "static void %s(void *clunk_record)",
                                     name_of(spawner, verb)));
    write_line(out, "%s *clunk_in = clunk_record;", record);
}

// ==== Statements ====

static void edit_block_spawn(const Spawner *spawner)
{
    HostWriter *writer = spawner->writer;
    Arena *arena = writer->arena;
    Writer *out = writer->stubs;
    const Function *block = spawner->fork->block;
    const char *body = stub_name(writer, "block", block), *run = name_of(spawner, "run");
    Closure closure = declare_closure(writer, block,
                                      writer->has_pedigrees ? "ClunkPedigree clunk_pedigree;"
                                                            : "char clunk_nothing;");
    const char *split = writer->has_pedigrees ? split_text(writer, spawner->parent) : "";
    const char *call =
        arena_format(arena, "%s)", append_item(arena, call_opening(spawner), closure.values));
    const char *signature = stub_signature(spawner, closure.parameters);
    move_outline(writer, block,
                 (Move){.result = "void",
                        .name = body,
                        .parameters = "",
                        .opening = "",
                        .closing = "",
                        .stand_in = arena_format(arena, "%s;", append_item(arena, call, split))});

    const char *values =
        append_item(arena, closure.names, writer->has_pedigrees ? "clunk_pedigree" : "0");
    open_callback(spawner, "run", closure.type);
    write_borrowed_pedigree(writer, out, "clunk_in->clunk_pedigree");
    write_line(out, "%s(clunk_in);", body);
    write_close(out, "");
    write_descriptor(spawner, closure.type, run, "0");
    write_open_function(out, signature);
    write_line(out, "const %s clunk_closure = {%s};", closure.type, values);
    write_open(out, "if (clunk_forks)");
    write_fork(spawner, closure.type, values);
    write_close(out, "");
    write_line(out, "%s(&clunk_closure);", body);
    write_close(out, "");
}

// ==== Calls ====

// `prefix` leads to the operands: nothing for the stub's parameters, or a pointer to a record.
static const char *list_operands(const Spawner *spawner, const char *prefix, size_t first,
                                 size_t end)
{
    Arena *arena = spawner->writer->arena;
    const char *list = "";
    for (size_t i = first; i < end; i++) {
        bool is_erased =
            strcmp(spawner->fork->operands.items[i].type, "const volatile void *") == 0;
        list = append_item(
            arena, list,
            arena_format(arena, "%s%sclunk_%zu", is_erased ? "(void *)" : "", prefix, i));
    }
    return list;
}

static const char *list_arguments(const Spawner *spawner, const char *prefix)
{
    const Fork *fork = spawner->fork;
    return list_operands(spawner, prefix, fork->first_argument,
                         fork->first_argument + fork->argument_count);
}

static const char *call_text(const Spawner *spawner, const char *prefix)
{
    const Fork *fork = spawner->fork;
    const char *callee = fork->callee ? fork->callee
                                      : list_operands(spawner, prefix, fork->first_argument - 1,
                                                      fork->first_argument);
    return arena_format(spawner->writer->arena, "(%s)(%s)", callee,
                        list_arguments(spawner, prefix));
}

static void write_delivery(const Spawner *spawner, const char *prefix, const char *result)
{
    const Fork *fork = spawner->fork;
    Arena *arena = spawner->writer->arena;
    Writer *out = spawner->writer->stubs;
    const char *value = arena_format(arena, "%s%s", fork->casts, result);
    if (fork->inlet) {
        const char *others = list_operands(
            spawner, prefix, fork->first_argument + fork->argument_count, fork->operands.count);
        write_line(out, "%s(%sclunk_0, %s);", stub_name(spawner->writer, "inlet", fork->inlet),
                   prefix, append_item(arena, value, others));
    } else if (!fork->assignment) {
        write_line(out, "__builtin_memcpy((void *)%sclunk_0, &%s, sizeof %s);", prefix, result,
                   result);
    } else if (fork->erases_target) {
        write_line(out, "*(void *volatile *)%sclunk_0 = (void *)%s;", prefix, value);
    } else if (fork->member) {
        write_line(out, "%sclunk_0->%s %s %s;", prefix, fork->member, fork->assignment, value);
    } else {
        write_line(out, "*%sclunk_0 %s %s;", prefix, fork->assignment, value);
    }
}

static void write_result(const Spawner *spawner, const char *call)
{
    const char *type = spawner->fork->result_type;
    Writer *out = spawner->writer->stubs;
    if (type)
        write_line(out, "%s clunk_out = %s%s;", type, strcmp(type, "void *") ? "" : "(void *)",
                   call);
    else
        write_line(out, "%s;", call);
}

static void write_call(const Spawner *spawner, const char *call)
{
    write_result(spawner, call);
    if (spawner->fork->result_type)
        write_delivery(spawner, "", "clunk_out");
}

static void write_child(const Spawner *spawner, const char *record)
{
    const Fork *fork = spawner->fork;
    Writer *out = spawner->writer->stubs;
    write_open(out, "%s", record);
    FOR_EACH (operand, fork->operands)
        write_line(out, "%s clunk_%zu;", operand.type, operand_index);
    if (spawner->writer->has_pedigrees)
        write_line(out, "ClunkPedigree clunk_pedigree;");
    write_line(out, "%s clunk_result;", fork->result_type ? fork->result_type : "char");
    write_close(out, ";");

    open_callback(spawner, "run", record);
    write_borrowed_pedigree(spawner->writer, out, "clunk_in->clunk_pedigree");
    write_result(spawner, call_text(spawner, "clunk_in->"));
    if (fork->result_type)
        write_line(out, "__builtin_memcpy(&clunk_in->clunk_result, &clunk_out, sizeof clunk_out);");
    write_close(out, "");
    if (fork->result_type) {
        open_callback(spawner, "deliver", record);
        write_delivery(spawner, "clunk_in->", "clunk_in->clunk_result");
        write_close(out, "");
    }
    write_descriptor(spawner, record, name_of(spawner, "run"),
                     fork->result_type ? name_of(spawner, "deliver") : "0");
}

// For a result that a job on a device has left.
static void write_late_delivery(const Spawner *spawner)
{
    const Fork *fork = spawner->fork;
    Writer *out = spawner->writer->stubs;
    write_open_function(
        out, arena_format(spawner->writer->arena,
                          "static void %s(volatile void *clunk_target, const void *clunk_result)",
                          name_of(spawner, "receive")));
    write_line(out, "%s clunk_0 = (void *)clunk_target;", fork->operands.items[0].type);
    write_line(out, "%s clunk_out;", fork->result_type);
    write_line(out, "__builtin_memcpy(&clunk_out, clunk_result, sizeof clunk_out);");
    write_delivery(spawner, "", "clunk_out");
    write_close(out, "");
}

static void write_device_spawn(const Spawner *spawner)
{
    HostWriter *writer = spawner->writer;
    Arena *arena = writer->arena;
    const Fork *fork = spawner->fork;
    const char *arguments = list_arguments(spawner, "");
    write_open(writer->stubs,
               "if (!clunk_thread.clunk_in_task && clunk_device_takes(&%s, &%s, %d))",
               site_name(writer, spawner->parent), stub_name(writer, "entry", fork->entry),
               fork->is_deferred);
    if (fork->is_deferred) {
        const char *target = fork->result_type
                                 ? arena_format(arena, "clunk_0, %s", name_of(spawner, "receive"))
                                 : "0, 0";
        write_line(writer->stubs, "%s(%s);", stub_name(writer, "spawn", fork->entry),
                   append_item(arena, target, arguments));
    } else {
        write_call(spawner, arena_format(arena, "%s(%s)", stub_name(writer, "call", fork->entry),
                                         arguments));
    }
    write_line(writer->stubs, "return;");
    write_close(writer->stubs, "");
}

static void write_call_stub(const Spawner *spawner)
{
    const Fork *fork = spawner->fork;
    Arena *arena = spawner->writer->arena;
    Writer *out = spawner->writer->stubs;
    const char *record = arena_format(arena, "struct %s", name_of(spawner, "record")),
               *parameters = "";
    FOR_EACH (operand, fork->operands)
        parameters = append_item(arena, parameters,
                                 arena_format(arena, "%s clunk_%zu", operand.type, operand_index));
    write_child(spawner, record);
    if (fork->is_deferred && fork->result_type)
        write_late_delivery(spawner);
    write_open_function(out, stub_signature(spawner, parameters));
    if (fork->entry)
        write_device_spawn(spawner);
    write_open(out, "if (clunk_forks)");
    write_fork(spawner, record,
               append_item(arena, list_operands(spawner, "", 0, fork->operands.count),
                           spawner->writer->has_pedigrees ? "clunk_pedigree" : ""));
    write_close(out, "");
    write_call(spawner, call_text(spawner, ""));
    write_close(out, "");
}

bool is_tested_spawn(const HostWriter *writer, const Fork *fork)
{
    size_t before = fork->tokens.first - 1;
    while (token_is_text(writer, before, "("))
        before--;
    return token_is_text(writer, before, "&&") || token_is_text(writer, before, "||");
}

static void edit_call_spawn(const Spawner *spawner)
{
    HostWriter *writer = spawner->writer;
    Arena *arena = writer->arena;
    const Fork *fork = spawner->fork;
    // A spawn is an expression without a value, except where it initialises or is tested.
    const char *target = fork->is_arm ? variable_at(writer, spawner->parent, fork->declared_name,
                                                    fork->declared_token)
                                      : fork->declared_name;
    const char *value = is_tested_spawn(writer, fork) ? "0" : target;
    const char *opening = arena_format(arena, "%s%s", value ? "(" : "", call_opening(spawner));
    size_t next = fork->tokens.first;
    FOR_EACH (operand, fork->operands) {
        if (fork->declared_name && operand_index == 0) {
            opening = arena_format(arena, "%s, &%s", opening, target);
            continue;
        }
        drop_tokens(writer, next, operand.tokens.first);
        next = operand.tokens.last + 1;
        wrap(writer, operand.tokens, WRAPS_OPERAND, operand.is_addressed ? ", &(" : ", ",
             operand.is_addressed ? ")" : "");
    }
    // The call that hands the result to an inlet is made by the stub.
    if (fork->inlet)
        rewriter_replace(writer->rewriter, fork->operands.items[0].tokens.first,
                         writer->stream->tokens.items[fork->inlet->host->name].text);
    drop_tokens(writer, next, fork->tokens.last + 1);
    wrap(writer, fork->tokens, WRAPS_CILK, opening,
         value ? arena_format(arena, "), %s)", value) : ")");
    FOR_EACH (edit, fork->declaration)
        rewriter_replace(writer->rewriter, edit.token, edit.replacement);
    write_call_stub(spawner);
}

// One that is only a call on the threads may still be a job of its own.
static void edit_offloaded_call(HostWriter *writer, const Function *function,
                                const Instruction *step)
{
    const SpawnSyntax *syntax = &step->spawn->syntax;
    if (!step->spawn->is_offloaded || syntax->fork->is_parallel)
        return;
    declare(writer, function, call_signature(writer, step->callee));
    drop_tokens(writer, syntax->keyword, syntax->opening);
    rewriter_replace(writer->rewriter, syntax->opening - 1,
                     stub_name(writer, "call", step->callee));
}

void edit_spawns(HostWriter *writer, const Function *function)
{
    FOR_EACH (fork, function->host->forks) {
        Spawner spawner = {writer, function, fork,
                           fork->block ? fork->block->host->outline->tokens.first - 1
                                       : fork->tokens.last};
        write_blank_line(writer->stubs);
        (fork->block ? edit_block_spawn : edit_call_spawn)(&spawner);
    }
    FOR_EACH (step, function->host_steps)
        if (step->spawn)
            edit_offloaded_call(writer, function, step);
}
