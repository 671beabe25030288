// Puts NAME.cl together.
#include "emit/emit.h"
#include "emit/kernel_writer.h"
#include "emit/measures.h"
#include "lower/passes.h"
#include "support/embedded.h"

#include <inttypes.h>
#include <string.h>

// In the order in which they depend on each other.
static const char *const common_files[] = {"protocol.h", "prelude.cl", "bits.cl"};
static const char *const support_files[] = {
    "worker.cl", "stops.cl",  "memory.cl", "watches.cl", "pool.cl", "joins.cl",  "queue.cl",
    "stack.cl",  "pauses.cl", "tasks.cl",  "balance.cl", "work.cl", "totals.cl", "rounds.cl"};
// These follow the program, whose types they use.
static const char *const gang_files[] = {"lanes.cl", "gang_stack.cl", "gang_steps.cl", "gangs.cl"};

// For the programs that have one of the effects.
static const struct {
    const char *name;
    unsigned effects;
} optional_files[] = {{"heap.cl", EFFECT_ALLOCATES},
                      {"requests.cl", EFFECT_REQUESTS},
                      {"atomics.cl", EFFECT_LOCKS | EFFECT_USES_ATOMICS},
                      {"locks.cl", EFFECT_LOCKS}};

static bool is_plain(const Function *function)
{
    return function->is_on_device && !function->is_machine;
}

static const char *signature_of(KernelWriter *writer, const Function *function)
{
    const FunctionNames *names = &writer->names[function->index];
    const char *text = arena_format(writer->arena, "%s %s %s(Worker *w",
                                    function->kind == FUNCTION_GANG ? "CLUNK_INLINE" : "static",
                                    type_text(writer, function->result), names->name);
    FOR_EACH (parameter, function->parameters)
        text = arena_format(writer->arena, "%s, %s %s", text, type_text(writer, parameter->type),
                            names->variables[parameter->index]);
    return arena_format(writer->arena, "%s)", text);
}

static void name_functions(KernelWriter *writer)
{
    FOR_EACH (function, writer->program->functions) {
        if (!function->is_on_device)
            continue;
        FunctionNames *names = &writer->names[function->index];
        names->flow = find_flow(writer->arena, function);
        names->loops = find_loop_facts(writer->arena, function, names->flow);
        if (is_plain(function))
            names->name = claim_name(&writer->file_scope, function->name);
    }
}

void write_function(KernelWriter *writer, const Function *function)
{
    writer->function = function;
    write_blank_line(&writer->out);
    write_open_function(&writer->out, signature_of(writer, function));
    declare_variables(writer, function);
    write_segment(writer, function->blocks.items[0]);
    write_close(&writer->out, "");
    end_origins(writer);
}

void write_plain_functions(KernelWriter *writer)
{
    name_functions(writer);
    FOR_EACH (function, writer->program->functions)
        if (is_plain(function))
            name_variables(writer, &(Scope){.arena = writer->arena, .outer = &writer->file_scope},
                           function);
    FOR_EACH (function, writer->program->functions)
        if (is_plain(function) && function->kind != FUNCTION_GANG)
            write_line(&writer->out, "%s;", signature_of(writer, function));
    FOR_EACH (function, writer->program->functions)
        if (is_plain(function) && function->kind != FUNCTION_GANG)
            write_function(writer, function);
    write_blank_line(&writer->out);
}

void write_bytes_types(KernelWriter *writer, Writer *out)
{
    FOR_EACH (type, writer->bytes_types) {
        uint64_t units = type.size / type.alignment;
        write_line(out, "CLUNK_BYTES_TYPE(%s, %s, %" PRIu64 ");", type_text(writer, type),
                   type_text(writer, integer_type(type.alignment, false)), units ? units : 1);
    }
}

static void write_measures(Writer *out, const Measures *measures)
{
    write_line(out, "#define CLUNK_FRAME_WORDS %u", measures->frame_words);
    write_line(out, "#define CLUNK_START_WORDS %u", measures->start_words);
    write_line(out, "#define CLUNK_RESULT_WORDS %u", measures->result_words);
    write_line(out, "#define CLUNK_CAPTURED_WORDS %u", measures->captured_words);
    write_line(out, "#define CLUNK_USES_VIEWS %d", (measures->effects & EFFECT_USES_VIEWS) != 0);
    write_line(out, "#define CLUNK_USES_ABORT %d", (measures->effects & EFFECT_ABORTS) != 0);
    write_line(out, "#define CLUNK_USES_LOCKS %d", (measures->effects & EFFECT_LOCKS) != 0);
    write_line(out, "#define CLUNK_USES_PAUSE %d",
               (measures->effects & (EFFECT_SUSPENDS | EFFECT_YIELDS)) != 0);
    write_line(out, "#define CLUNK_USES_WORKER_NUMBER %d",
               (measures->effects & EFFECT_USES_WORKER_NUMBER) != 0);
}

static void write_totals(KernelWriter *writer, Writer *out)
{
    const char *list = "";
    FOR_EACH (total, writer->program->totals) {
        Type type = total.identity->type;
        list =
            arena_format(writer->arena, "%s X(%zu, %s, %s, %zu, %s_%s)", list, total_index,
                         type_text(writer, type), expression_text(writer, total.identity),
                         total.object->index, type.size == 8 ? "atom" : "atomic", total.operation);
    }
    write_line(out, "#define CLUNK_TOTALS(X)%s", list);
}

void write_heading(Writer *out, const char *title)
{
    write_blank_line(out);
    write_line(out, "// ==== %s ====", title);
    write_blank_line(out);
}

void write_support_file(Arena *arena, Writer *out, const char *name)
{
    write_heading(out, name);
    fputs(embedded_file(arena_format(arena, "kernel/%s", name)), out->file);
}

// The text of one form of the program, in the two parts that go before and after the support code.
typedef struct {
    const char *definitions, *functions;
} Form;

static Form write_form(const Program *program, SourceFiles *files)
{
    Arena *arena = program->arena;
    KernelWriter writer = {.arena = arena,
                           .program = program,
                           .files = files,
                           .file_scope = {.arena = arena},
                           .names = NEW_ARRAY(arena, FunctionNames, program->functions.count)};
    TextStream text;
    text_stream_open(&text);
    writer.out.file = text.file;
    write_plain_functions(&writer);
    write_machines(&writer);
    bool has_gangs = write_gangs(&writer);
    for (size_t i = 0; has_gangs && i < COUNT_OF(gang_files); i++)
        write_support_file(arena, &writer.out, gang_files[i]);
    const char *functions = text_stream_close(arena, &text);

    text_stream_open(&text);
    Measures measures = measure_program(program);
    write_measures(&(Writer){.file = text.file}, &measures);
    write_totals(&writer, &(Writer){.file = text.file});
    write_gang_measures(&(Writer){.file = text.file}, program);
    const char *definitions = text_stream_close(arena, &text);

    text_stream_open(&text);
    write_bytes_types(&writer, &(Writer){.file = text.file});
    fputs(functions, text.file);
    return (Form){definitions, text_stream_close(arena, &text)};
}

// `patient` may be NULL.
static void write_alternatives(Writer *out, const char *usual, const char *patient)
{
    if (patient)
        write_line(out, "#ifndef CLUNK_PATIENT");
    fputs(usual, out->file);
    if (patient)
        fprintf(out->file,
                "#else // The patient form, in which every long loop yields.\n%s#endif\n", patient);
}

const char *emit_kernel(const Program *program, const char *source_name)
{
    Arena *arena = program->arena;
    Measures measures = measure_program(program);
    Form usual = write_form(program, program->kernel_files), patient = {0};
    if (program->patient && program->patient != program)
        patient = write_form(program->patient, program->kernel_files);

    TextStream text;
    text_stream_open(&text);
    Writer *out = &(Writer){.file = text.file};
    write_line(out, "// The kernel that clunkcc made from %s.",
               quote_bytes(arena, source_name, strlen(source_name)));
    write_line(out, "// The scheduler comes first; the program's own functions are under the "
                    "heading 'The program'.");
    write_blank_line(out);
    write_alternatives(out, usual.definitions, patient.definitions);
    for (size_t i = 0; i < COUNT_OF(common_files); i++)
        write_support_file(arena, out, common_files[i]);
    if (program->flat)
        write_line(out, "#ifndef CLUNK_FLAT");
    for (size_t i = 0; i < COUNT_OF(support_files); i++)
        write_support_file(arena, out, support_files[i]);
    for (size_t i = 0; i < COUNT_OF(optional_files); i++)
        if (measures.effects & optional_files[i].effects)
            write_support_file(arena, out, optional_files[i].name);
    write_heading(out, "The program");
    write_alternatives(out, usual.functions, patient.functions);
    if (program->flat) {
        write_line(out, "#else");
        write_flat_loops(program, out);
        write_line(out, "#endif");
    }
    return number_own_lines(arena, text_stream_close(arena, &text), source_name);
}
