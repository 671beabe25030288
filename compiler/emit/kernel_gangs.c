// The entries that gangs can run. The runtime builds the kernel once more for each, with CLUNK_GANG
// set to the number of its start.
#include "analysis/calls.h"
#include "emit/kernel_writer.h"
#include "lower/passes.h"
#include "lower/reductions.h"

#include <inttypes.h>

static void open_condition(Writer *out, const Function *entry)
{
    write_line(out, "#if CLUNK_GANG == %u // %s", entry->root->start->number, entry->name);
}

void write_gang_measures(Writer *out, const Program *program)
{
    FOR_EACH (entry, program->functions)
        if (entry->gang) {
            open_condition(out, entry);
            write_line(out, "#define CLUNK_GANG_WORDS %u", entry->gang->frame_words);
            write_line(out, "#endif");
        }
}

static void write_reduction(KernelWriter *writer, const Function *entry)
{
    static const char *const names[] = {
        [REDUCE_SUM] = "SUM", [REDUCE_MAX] = "MAXIMUM", [REDUCE_MIN] = "MINIMUM"};
    Writer *out = &writer->out;
    const VariableList *parameters = &entry->host_parameters;
    Expression *identity = reduction_identity(writer->arena, entry->reduction, entry->result);
    write_line(out, "#define CLUNK_REDUCTION CLUNK_%s", names[entry->reduction]);
    write_line(out, "#define CLUNK_IDENTITY %s", expression_text(writer, identity));
    write_line(out, "#define CLUNK_RESULT_OFFSET %" PRIu64,
               align_up(argument_offset(parameters, parameters->count), 8));
}

// Whether it takes only a moment, so that a gang need not look at the clock after each.
static bool is_brief(const KernelWriter *writer, Function *step)
{
    const bool *is_reached = find_reachable(writer->program, &(FunctionList){&step, 1, 1});
    FOR_EACH (function, writer->program->functions)
        FOR_EACH (block, function->blocks)
            if (is_reached[function->index] &&
                writer->names[function->index].flow[block->index].loop)
                return false;
    return !(step->effects & EFFECT_STOPS);
}

bool write_gangs(KernelWriter *writer)
{
    Writer *out = &writer->out;
    bool has_any = false;
    FOR_EACH (entry, writer->program->functions) {
        const Gang *gang = entry->gang;
        if (!gang)
            continue;
        has_any = true;
        write_blank_line(out);
        open_condition(out, entry);
        write_function(writer, gang->enter);
        write_function(writer, gang->step);
        write_function(writer, gang->start);
        write_blank_line(out);
        write_line(out, "typedef %s ClunkGangFrame;",
                   type_text(writer, gang->step->parameters.items[0]->type));
        write_line(out, "typedef %s ClunkTotal;", type_text(writer, gang->step->result));
        write_line(out, "#define clunk_gang_start %s", writer->names[gang->start->index].name);
        write_line(out, "#define clunk_gang_step %s", writer->names[gang->step->index].name);
        write_line(out, "#define CLUNK_STEPS_PER_LOOK %d", is_brief(writer, gang->step) ? 8 : 1);
        write_blank_line(out);
        write_open_function(out, "CLUNK_INLINE void clunk_load_constants(Worker *w)");
        FOR_EACH (load, gang->constants)
            write_line(out, "w->constants[%zu] = %s;", load_index, expression_text(writer, load));
        write_close(out, "");
        if (entry->is_join_free)
            write_reduction(writer, entry);
        write_line(out, "#endif");
    }
    return has_any;
}
