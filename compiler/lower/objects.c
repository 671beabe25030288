#include "ir/walk.h"
#include "lower/passes.h"

static void mark_used(const Expression *expression, void *context)
{
    (void)context;
    if (expression->kind == EXPRESSION_OBJECT)
        expression->object->is_used = true;
}

void number_objects(Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->is_on_device)
            visit_function(function, mark_used, NULL);
    // The host may pass a pointer into one that is not used, so the runtime needs its size too.
    __typeof__(program->objects) kept = {0};
    for (int is_used = 1; is_used >= 0; is_used--)
        FOR_EACH (object, program->objects)
            if (is_used ? object->is_used
                        : !object->is_used && object->is_defined_here && object->size) {
                object->index = kept.count;
                LIST_PUSH(program->arena, kept, object);
            }
    program->objects = kept;
}
