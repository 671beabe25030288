// Fills in a spec. run.c runs it.
#include "levels/spec.h"

#include "support/array.h"

#include <stdlib.h>

ClunkSpec *clunk_spec_create(ClunkContext *context)
{
    ClunkSpec *spec = context ? calloc(1, sizeof *spec) : NULL;
    if (spec)
        spec->context = context;
    else if (context)
        clunk_fail(&context->error, "out of memory");
    return spec;
}

void clunk_spec_destroy(ClunkSpec *spec)
{
    if (!spec)
        return;
    for (size_t i = 0; i < spec->parameters.count; i++)
        clunk_buffer_release(&spec->parameters.items[i].buffer);
    free(spec->parameters.items);
    free(spec->arguments.items);
    free(spec);
}

void clunk_spec_set_kernel(ClunkSpec *spec, const char *name, unsigned spawn_count,
                           size_t result_size, ClunkReduce *reduce)
{
    if (!spec)
        return;
    spec->kernel_name = name;
    spec->spawn_count = spawn_count;
    spec->result_size = result_size;
    spec->reduce = reduce;
}

void clunk_spec_set_data(ClunkSpec *spec, void *data)
{
    if (spec)
        spec->data = data;
}

static void add_parameter(ClunkSpec *spec, ClunkParameter parameter)
{
    if (spec && CLUNK_MAKE_ROOM(&spec->parameters))
        spec->parameters.items[spec->parameters.count++] = parameter;
    else if (spec)
        spec->is_out_of_memory = true;
}

void clunk_spec_add_value(ClunkSpec *spec, const void *value, size_t size)
{
    add_parameter(spec, (ClunkParameter){.size = size, .input = value});
}

void clunk_spec_add_read_buffer(ClunkSpec *spec, const void *data, size_t size)
{
    add_parameter(spec, (ClunkParameter){.is_buffer = true, .size = size, .input = data});
}

void clunk_spec_add_write_buffer(ClunkSpec *spec, void *data, size_t size)
{
    add_parameter(spec, (ClunkParameter){.is_buffer = true, .size = size, .output = data});
}

void clunk_spec_add_read_write_buffer(ClunkSpec *spec, void *data, size_t size)
{
    add_parameter(spec,
                  (ClunkParameter){.is_buffer = true, .size = size, .input = data, .output = data});
}

void clunk_spec_add_argument(ClunkSpec *spec, const void *root_value, size_t size)
{
    if (spec && CLUNK_MAKE_ROOM(&spec->arguments))
        spec->arguments.items[spec->arguments.count++] = (ClunkArgument){root_value, size};
    else if (spec)
        spec->is_out_of_memory = true;
}

void clunk_spec_stop(ClunkSpec *spec)
{
    if (spec)
        spec->must_stop = true;
}

size_t clunk_spec_argument_bytes(const ClunkSpec *spec)
{
    size_t bytes = 0;
    for (size_t i = 0; i < spec->arguments.count; i++)
        bytes += spec->arguments.items[i].size;
    return bytes;
}
