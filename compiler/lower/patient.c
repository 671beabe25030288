// The *patient* form of a program is a copy in which every long loop yields. Each function with
// such a loop becomes a machine, as do its callers, and its arrays move to the pool. That is slow,
// so it serves only the jobs that have overrun a launch; see watches.c.
#include "analysis/calls.h"
#include "ir/clone.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "kernel/protocol.h"
#include "lower/long_loops.h"
#include "lower/passes.h"
#include "lower/polls.h"

// Each yield saves the live variables, so the code grows with their product.
enum { MAX_YIELDS = 1024 };

static void yield_in(Arena *arena, Function *function, const LongLoops *loops)
{
    Strips strips = short_strips(arena);
    BlockList entrances = detach_loops(arena, function, loops->flow, &loops->headers);
    FOR_EACH (header, loops->headers) {
        Builder builder = {arena, function, NULL, header->exit.location};
        Block *poll = new_block(&builder), *entrance = entrances.items[header_index];
        Block *again = add_poll(&builder, loops->flow, header, poll,
                                suits_strips(loops, header) ? &strips : NULL);
        // It resumes outside the loop, which so stays in one segment.
        builder.block = entrance;
        build_primitive(&builder, primitive(PRIMITIVE_ENTER_LOOP), void_type, NO_ARGUMENTS);
        build_jump(&builder, again);
        builder.block = poll;
        build_yield(&builder, PRIMITIVE_BURST_IS_OVER, entrance, again);
    }
    FOR_EACH (block, loops->returns) {
        Builder builder = {arena, function, block, block->exit.location};
        Block *target = block->exit.targets[0];
        build_yield(&builder, PRIMITIVE_BURST_IS_OVER, target, target);
    }
}

// `abort` would have no effect in an inlet that is a machine.
static const bool *find_code_of_aborting_inlets(const Program *program)
{
    FunctionList inlets = {0};
    FOR_EACH (function, program->functions)
        if (function->kind == FUNCTION_INLET && function->effects & EFFECT_ABORTS)
            LIST_PUSH(program->arena, inlets, function);
    return find_reachable(program, &inlets);
}

// Returns how many are wanted, which may be more than it has added.
static size_t add_yields(Program *program)
{
    const bool *has_loops = find_functions_with_loops(program);
    const bool *must_stay = find_code_of_aborting_inlets(program);
    size_t count = 0;
    FOR_EACH (function, program->functions) {
        if (!function->is_on_device || must_stay[function->index] || count > MAX_YIELDS)
            continue;
        LongLoops loops = find_long_loops(program->arena, function, has_loops);
        count += loops.headers.count + loops.returns.count;
        if (count <= MAX_YIELDS)
            yield_in(program->arena, function, &loops);
        tidy_blocks(program->arena, function);
    }
    return count;
}

static bool fits_the_scheduler(const Program *program)
{
    size_t suspensions = 0;
    FOR_EACH (function, program->functions) {
        if (largest_frame_words(function) > CLUNK_MAX_FRAME_WORDS)
            return false;
        FOR_EACH (block, function->blocks)
            suspensions += block->exit.kind == EXIT_SUSPEND;
    }
    return suspensions < CLUNK_MAX_POINTS / 4;
}

void make_patient_form(Program *program)
{
    FunctionList roots = {0};
    FOR_EACH (function, program->functions)
        if (function->kind == FUNCTION_ROOT)
            LIST_PUSH(program->arena, roots, function);
    Program *patient = clone_program(program, find_reachable(program, &roots));
    size_t yields = add_yields(patient);
    if (yields == 0)
        program->patient = program;
    if (yields == 0 || yields > MAX_YIELDS)
        return;
    find_machines(patient);
    pin_variables(patient);
    make_suspensions(patient);
    lay_out_frames(patient);
    program->patient = fits_the_scheduler(patient) ? patient : NULL;
}
