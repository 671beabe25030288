// Tells the runtime what the analyses know of each entry; see include/clunk/host.h.
#include "analysis/footprints.h"
#include "emit/host_writer.h"
#include "emit/measures.h"

#include <inttypes.h>

static const char *traits_text(const HostWriter *writer, const Function *entry)
{
    const Footprint *footprint = entry->footprint;
    bool polls = entry->kind != FUNCTION_LOOP || entry->loop_syntax;
    return arena_format(writer->arena, "%s%s%s%s", polls ? "CLUNK_POLLS" : "0",
                        footprint->written.is_unknown ? " | CLUNK_WRITES_ANYWHERE" : "",
                        has_side_effects(footprint) ? "" : " | CLUNK_IS_RESTARTABLE",
                        footprint->hides_spawns ? " | CLUNK_HIDES_LOOPS" : "");
}

static uint64_t written_pointers(const Function *entry)
{
    uint64_t pointers = 0;
    unsigned count = 0;
    FOR_EACH (parameter, entry->host_parameters)
        if (parameter->type.kind == TYPE_POINTER && parameter_index < MAX_TRACKED_PARAMETERS)
            pointers |= (entry->footprint->written.parameters >> parameter_index & 1) << count++;
    return pointers;
}

static void write_written_objects(const HostWriter *writer, Writer *out, const Function *entry)
{
    const char *indices = "";
    FOR_EACH (object, entry->footprint->written.objects)
        indices =
            arena_format(writer->arena, "%s%s%zu", indices, *indices ? ", " : "", object->index);
    if (*indices)
        write_line(out, "static const unsigned %s[] = {%s};", stub_name(writer, "written", entry),
                   indices);
}

void write_summaries(const HostWriter *writer, Writer *out)
{
    if (writer->program->runs_by_levels)
        return;
    write_blank_line(out);
    FOR_EACH (entry, writer->program->functions)
        if (entry->is_entry)
            write_written_objects(writer, out, entry);
    size_t count = 0;
    write_open(out, "static const ClunkSummary clunk_summaries[] =");
    FOR_EACH (entry, writer->program->functions) {
        if (!entry->is_entry)
            continue;
        size_t objects = entry->footprint->written.objects.count;
        write_line(out, "{&%s, %s, /* written pointers and objects */ %#" PRIx64 "UL, %s, %zu},",
                   stub_name(writer, "entry", entry), traits_text(writer, entry),
                   written_pointers(entry), objects ? stub_name(writer, "written", entry) : "0",
                   objects);
        count++;
    }
    write_close(out, ";");
    write_blank_line(out);
    write_open_function(
        out, "__attribute__((__constructor__(101))) static void clunk_summarise_module(void)");
    write_line(out, "clunk_register_summaries(clunk_summaries, %zu);", count);
    if (writer->program->patient) {
        Measures measures = measure_program(writer->program->patient);
        write_line(out, "clunk_register_patient_form(&clunk_module, %u, %u);", measures.frame_words,
                   measures.start_words);
    }
    write_close(out, "");
}
