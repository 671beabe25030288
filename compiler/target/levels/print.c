// Puts NAME.cl together for --schedule=levels: a kernel for each entry, as the spec API expects it.
#include "lower/passes.h"
#include "print/kernel_writer.h"
#include "support/embedded.h"
#include "target/levels/levels.h"

#include <inttypes.h>
#include <string.h>

static const char *const support_files[] = {"protocol.h", "prelude.cl", "bits.cl",  "floats.cl",
                                            "levels.cl",  "stops.cl",   "memory.cl"};

static void write_spawn_function(KernelWriter *writer, const Function *entry)
{
    Arena *arena = writer->arena;
    const char *list = "Worker *w";
    FOR_EACH (parameter, entry->parameters)
        list = arena_format(arena, "%s, %s argument%zu", list, type_text(writer, parameter->type),
                            parameter_index);
    write_open_function(
        &writer->out,
        arena_format(arena, "static void %s(%s)", task_function_name(arena, entry, "spawn"), list));
    FOR_EACH (parameter, entry->parameters)
        write_line(&writer->out, "CHILD(%s, %zu) = argument%zu;",
                   type_text(writer, parameter->type), parameter_index, parameter_index);
    write_line(&writer->out, "w->child_count++;");
    write_close(&writer->out, "");
    write_blank_line(&writer->out);
}

static void write_keep_function(KernelWriter *writer, const Function *entry, Type own)
{
    Arena *arena = writer->arena;
    write_open_function(&writer->out, arena_format(arena, "static void %s(Worker *w, %s own)",
                                                   task_function_name(arena, entry, "keep"),
                                                   type_text(writer, own)));
    write_line(&writer->out, "RESULT(%s) = own;", type_text(writer, own));
    write_close(&writer->out, "");
    write_blank_line(&writer->out);
}

static const char *parameter_name(const KernelWriter *writer, const Variable *parameter)
{
    return arena_format(writer->arena, "task_%s", variable_text(writer, parameter));
}

static const char *kernel_signature(KernelWriter *writer, const Function *entry)
{
    Arena *arena = writer->arena;
    const char *arguments = "", *children = "";
    FOR_EACH (parameter, entry->parameters) {
        const char *type = type_text(writer, parameter->type);
        arguments = arena_format(arena, "%s\n    global const %s *%s,", arguments, type,
                                 parameter_name(writer, parameter));
        children = arena_format(arena, "%s,\n    global %s *child_%s", children, type,
                                variable_text(writer, parameter));
    }
    return arena_format(arena,
                        "kernel void %s(\n    CLUNK_PARAMETERS,\n    uint max_tid,%s\n"
                        "    global uchar *result,\n    global int *spawn%s)",
                        task_function_name(arena, entry, "kernel"), arguments, children);
}

static void write_task_call(KernelWriter *writer, const Function *entry)
{
    Writer *out = &writer->out;
    const char *call = arena_format(writer->arena, "%s(w", writer->names[entry->index].name);
    FOR_EACH (parameter, entry->parameters)
        call = arena_format(writer->arena, "%s, %s[tid]", call, parameter_name(writer, parameter));
    if (entry->result.kind == TYPE_VOID) {
        write_line(out, "%s);", call);
        return;
    }
    const char *type = type_text(writer, entry->result);
    write_line(out, "%s value = %s);", type, call);
    write_line(out, "if (!clunk_has_children(w))");
    write_line(out, "    RESULT(%s) = value;", type);
}

static void write_kernel(KernelWriter *writer, Function *entry)
{
    Writer *out = &writer->out;
    writer->function = entry;
    write_open_function(out, kernel_signature(writer, entry));
    write_line(out, "size_t tid = get_global_id(0);");
    write_line(out, "if (tid >= max_tid)");
    write_line(out, "    return;");
    write_line(out, "Worker worker, *w = &worker;");
    write_line(out, "CLUNK_BEGIN_TASK(w, %" PRIu64 ");", locals_size_of(writer->program, entry));
    write_line(out, "w->result = result + %" PRIu64 " * tid;", result_slot_size(entry));
    FOR_EACH (parameter, entry->parameters)
        write_line(out, "w->children[%zu] = (global uchar *)(child_%s + %u * tid);",
                   parameter_index, variable_text(writer, parameter), spawn_count_of(entry));
    write_task_call(writer, entry);
    write_line(out, "spawn[tid] = clunk_has_children(w);");
    write_line(out, "clunk_end_task(w);");
    write_close(out, "");
    write_blank_line(out);
}

static const char *tasks_text(KernelWriter *writer)
{
    TextStream text;
    text_stream_open(&text);
    writer->out.file = text.file;
    FOR_EACH (entry, writer->program->functions) {
        if (!entry->is_entry || !entry->shape)
            continue;
        write_spawn_function(writer, entry);
        if (reduction_of(entry).own)
            write_keep_function(writer, entry, reduction_of(entry).own->type);
    }
    write_plain_functions(writer);
    FOR_EACH (entry, writer->program->functions)
        if (entry->is_entry)
            write_kernel(writer, entry);
    return text_stream_close(writer->arena, &text);
}

static size_t most_arguments(const Program *program)
{
    size_t most = 1;
    FOR_EACH (entry, program->functions)
        if (entry->is_entry && entry->parameters.count > most)
            most = entry->parameters.count;
    return most;
}

const char *emit_levels_kernel(const Program *program, const char *source_name)
{
    Arena *arena = program->arena;
    KernelWriter writer = {.arena = arena,
                           .program = program,
                           .places = program->kernel_places,
                           .file_scope = {.arena = arena},
                           .names = NEW_ARRAY(arena, FunctionNames, program->functions.count)};
    const char *tasks = tasks_text(&writer);

    TextStream text;
    text_stream_open(&text);
    Writer *out = &(Writer){.file = text.file};
    write_line(out, "// The kernels that clunkcc --schedule=levels made from %s.",
               quote_bytes(arena, source_name, strlen(source_name)));
    write_line(out, "// They and the program's own functions are under the last heading.");
    write_blank_line(out);
    write_line(out, "#define CLUNK_ARGUMENTS %zu", most_arguments(program));
    for (size_t i = 0; i < COUNT_OF(support_files); i++) {
        write_heading(out, support_files[i]);
        fputs(embedded_file(arena_format(arena, "kernel/%s", support_files[i])), text.file);
    }
    write_heading(out, "The program");
    write_bytes_types(&writer, out);
    fputs(tasks, text.file);
    return number_own_lines(arena, text_stream_close(arena, &text), source_name);
}
