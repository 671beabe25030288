// The host's half of a task under --schedule=levels: its reduction as a C function, and the calls
// of the spec API that describe its kernel. See include/clunk/spec.h.
#include "target/levels/levels.h"
#include "analysis/aliases.h"
#include "check/terms.h"
#include "lower/passes.h"
#include "target/host/host_writer.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Arena *arena;
    Writer *out;
    TaskReduction reduction;
    uint64_t slot_size;
    Type result;
    Map names; // Of the terms that have been given a variable.
    unsigned name_count;
} Printer;

// An enumeration's name may be out of scope here.
static const char *plain_type(Type type)
{
    return host_type(type.kind == TYPE_INTEGER ? integer_type(type.size, type.is_signed) : type);
}

static const char *constant_text(Arena *arena, const Expression *constant)
{
    const char *type = plain_type(constant->type);
    if (constant->kind == EXPRESSION_FLOAT && isfinite(constant->real))
        return arena_format(arena, "(%s)%a", type, constant->real);
    if (constant->kind == EXPRESSION_FLOAT)
        return arena_format(arena, "(%s)%s", type,
                            isnan(constant->real) ? "__builtin_nan(\"\")"
                            : constant->real < 0  ? "-__builtin_inf()"
                                                  : "__builtin_inf()");
    int64_t value = (int64_t)constant->integer;
    if (value <= INT32_MIN || value > INT32_MAX)
        return arena_format(arena, "(%s)%#" PRIx64 "ul", type, constant->integer);
    return same_type(constant->type, int_type) ? arena_format(arena, "%" PRId64, value)
                                               : arena_format(arena, "(%s)%" PRId64, type, value);
}

static const char *leaf_text(const Printer *printer, const Expression *leaf)
{
    if (is_constant(leaf))
        return constant_text(printer->arena, leaf);
    if (leaf == printer->reduction.own)
        return "clunk_own";
    FOR_EACH (record, printer->reduction.records)
        if (leaf == record.place)
            return arena_format(printer->arena, "*clunk_global_%zu", record_index);
    size_t rank = leaf->variable->index;
    return arena_format(printer->arena, "clunk_child[%zu]",
                        rank * (printer->slot_size / printer->result.size));
}

static const char *term_text(Printer *printer, const Expression *term);

static const char *operand_text(Printer *printer, const Expression *term)
{
    const char *text = term_text(printer, term);
    return term->kind == EXPRESSION_BINARY &&
                   !map_find(&printer->names, (const void *)&term, sizeof term)
               ? arena_format(printer->arena, "(%s)", text)
               : text;
}

static const char *operation_text(Printer *printer, const Expression *term)
{
    Arena *arena = printer->arena;
    const char *parts[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < term->operand_count; i++)
        parts[i] = operand_text(printer, term->operands[i]);
    switch (term->kind) {
    case EXPRESSION_UNARY:
        return arena_format(arena, "%s%s", operator_spelling(term->operation), parts[0]);
    case EXPRESSION_BINARY:
        return arena_format(arena, "%s %s %s", parts[0], operator_spelling(term->operation),
                            parts[1]);
    case EXPRESSION_CONVERT:
        return arena_format(arena, "(%s)%s", plain_type(term->type), parts[0]);
    case EXPRESSION_SELECT:
        return arena_format(arena, "%s ? %s : %s", parts[0], parts[1], parts[2]);
    default:
        return arena_format(arena, "__builtin_%s%s(%s, %s)", term->primitive->name,
                            term->type.size == 4 ? "f" : "", parts[0], parts[1]);
    }
}

// A selection mentions its terms twice, so each gets a variable. So do a long sum's later terms.
static const char *term_text(Printer *printer, const Expression *term)
{
    enum { TERMS_PER_LINE = 8 };
    if (is_constant(term) || is_place(term))
        return leaf_text(printer, term);
    const char *text = map_find(&printer->names, (const void *)&term, sizeof term);
    if (text)
        return text;
    text = operation_text(printer, term);
    bool is_sum = term->kind == EXPRESSION_BINARY && term->operation == OPERATOR_ADD;
    if (term->kind != EXPRESSION_SELECT && !(is_sum && term->height >= TERMS_PER_LINE))
        return text;
    char *name = arena_format(printer->arena, "clunk_step_%u", ++printer->name_count);
    write_line(printer->out, "%s %s = %s;", plain_type(term->type), name, text);
    map_set(printer->arena, &printer->names, (const void *)&term, sizeof term, name);
    return name;
}

static void write_reduction_body(Printer *printer)
{
    Writer *out = printer->out;
    TaskReduction reduction = printer->reduction;
    const char *type = plain_type(printer->result);
    write_line(out, "%s const *clunk_child = clunk_children;", type);
    if (printer->slot_size > printer->result.size)
        write_line(out,
                   "/* The children are %" PRIu64
                   " bytes apart, to have room for their own values. */",
                   printer->slot_size);
    if (reduction.own)
        write_line(out, "%s clunk_own = *(%s *)clunk_result;", plain_type(reduction.own->type),
                   plain_type(reduction.own->type));
    FOR_EACH (record, reduction.records)
        write_line(out, "%s *clunk_global_%zu = ((void **)clunk_globals)[%zu]; /* %s */",
                   plain_type(record.place->type), record_index, record_index,
                   object_at(record.place->operands[0])->name);
    const char *result = term_text(printer, reduction.result);
    write_line(out, "%s clunk_value = %s;", type, result);
    FOR_EACH (record, reduction.records) {
        const char *value = term_text(printer, record.value);
        write_line(out, "%s clunk_new_%zu = %s;", plain_type(record.place->type), record_index,
                   value);
    }
    for (size_t i = 0; i < reduction.records.count; i++)
        write_line(out, "*clunk_global_%zu = clunk_new_%zu;", i, i);
    write_line(out, "__builtin_memcpy(clunk_result, &clunk_value, sizeof clunk_value);");
}

// Returns the function's name, or "0" if there is nothing to reduce.
static const char *write_reduction(const HostWriter *writer, Writer *out, const Function *entry)
{
    Printer printer = {.arena = writer->arena,
                       .out = out,
                       .reduction = reduction_of(entry),
                       .slot_size = result_slot_size(entry),
                       .result = entry->result};
    if (!printer.reduction.result)
        return "0";
    const char *name = stub_name(writer, "reduce", entry);
    write_blank_line(out);
    write_open_function(out, arena_format(writer->arena,
                                          "static void %s(void *clunk_result, const void "
                                          "*clunk_children,\n    unsigned clunk_count, void "
                                          "*clunk_globals)",
                                          name));
    write_reduction_body(&printer);
    write_close(out, "");
    return name;
}

static void write_specification(const HostWriter *writer, Writer *out, const Function *entry)
{
    const char *reduce = write_reduction(writer, out, entry);
    write_blank_line(out);
    write_open_function(
        out,
        arena_format(writer->arena, "static void %s(ClunkSpec *clunk_spec, const void *clunk_root)",
                     stub_name(writer, "specify", entry)));
    write_line(out, "const struct %s *clunk_in = clunk_root;",
               stub_name(writer, "arguments", entry));
    write_line(
        out,
        "clunk_spec_set_kernel(clunk_spec, \"%s\", /* spawns */ %u, /* result bytes */ %" PRIu64
        ", %s);",
        task_function_name(writer->arena, entry, "kernel"), spawn_count_of(entry),
        result_slot_size(entry), reduce);
    FOR_EACH (parameter, entry->host_parameters)
        write_line(
            out,
            "clunk_spec_add_argument(clunk_spec, (const void *)&clunk_in->clunk_%zu, %" PRIu64
            "); /* %s */",
            parameter_index, parameter->type.size, parameter->name ? parameter->name : "");
    write_close(out, "");
}

void write_level_task(const HostWriter *writer, Writer *out, Function *entry)
{
    write_specification(writer, out, entry);
    write_blank_line(out);
    Cells records = reduction_of(entry).records;
    const char *records_name = records.count ? stub_name(writer, "records", entry) : "0";
    if (records.count) {
        write_open(out, "static const ClunkRecord %s[] =", records_name);
        FOR_EACH (record, records) {
            uint64_t offset = 0;
            find_place_offset(record.place, &offset);
            write_line(out, "{%zu, %" PRIu64 ", %" PRIu64 "},",
                       object_at(record.place->operands[0])->index, offset,
                       record.place->type.size);
        }
        write_close(out, ";");
    }
    write_line(out, "static const ClunkLevelTask %s = {%s, /* locals */ %" PRIu64 ", %s, %zu};",
               stub_name(writer, "levels", entry), stub_name(writer, "specify", entry),
               locals_size_of(writer->program, entry), records_name, records.count);
}
