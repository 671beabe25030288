// A long loop that cannot yield gets a *watch* instead: if the launch has gone on for too long, the
// job stops, and the host starts it again in the patient form. See runtime/kernel/watches.cl.
#include "analysis/calls.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "lower/long_loops.h"
#include "lower/passes.h"
#include "lower/polls.h"

static void build_watch(Builder *builder, PrimitiveName test, Block *next)
{
    build_primitive(builder, primitive(test), void_type, NO_ARGUMENTS);
    build_jump(builder, next);
}

static void add_watches(Arena *arena, Function *function, const bool *has_loops)
{
    LongLoops loops = find_long_loops(arena, function, has_loops);
    Strips strips = {make_integer(arena, uint_type, MAX_SHORT_BOUND),
                     make_primitive(arena, int_type, primitive(PRIMITIVE_IS_WATCHED), NULL, 0)};
    BlockList entrances = detach_loops(arena, function, loops.flow, &loops.headers);
    FOR_EACH (header, loops.headers) {
        Builder builder = {arena, function, NULL, header->exit.location};
        Block *poll = new_block(&builder);
        Block *again = add_poll(&builder, loops.flow, header, poll,
                                suits_strips(&loops, header) ? &strips : NULL);
        builder.block = entrances.items[header_index];
        build_jump(&builder, again);
        builder.block = poll;
        // The emitter looks for faults only in what it writes as a loop statement.
        bool may_span_segments = function->is_machine && !loops.is_tight[header->index];
        build_watch(&builder, may_span_segments ? PRIMITIVE_IS_ASTRAY : PRIMITIVE_IS_OVERDUE,
                    again);
    }
    FOR_EACH (block, loops.returns)
        build_watch(&(Builder){arena, function, block, block->exit.location}, PRIMITIVE_IS_ASTRAY,
                    block->exit.targets[0]);
    tidy_blocks(arena, function);
}

// A machine that overruns leaves all machines at once. The members of a crew leave together, after
// their next meeting.
static bool needs_check(const InstructionList *code, size_t position)
{
    const Instruction *call = code->items[position];
    const Primitive *next =
        position + 1 < code->count ? code->items[position + 1]->primitive : NULL;
    return call->kind == INSTRUCTION_CALL && call->callee->effects & EFFECT_OVERRUNS &&
           !call->callee->is_machine && !(next && next->effects & EFFECT_MEETS);
}

// The result of a function that has overrun is nonsense.
static void check_calls(Arena *arena, Function *function, InstructionList *code)
{
    Builder builder = start_fragment(arena, function, function->location);
    FOR_EACH (instruction, *code) {
        LIST_PUSH(arena, builder.block->instructions, instruction);
        builder.location = instruction->location;
        if (needs_check(code, instruction_index))
            build_primitive(&builder, primitive(PRIMITIVE_HAS_OVERRUN), void_type, NO_ARGUMENTS);
        if (instruction->kind == INSTRUCTION_SPAWN) {
            check_calls(arena, function, &instruction->spawn->delivery);
            check_calls(arena, function, &instruction->spawn->late_delivery);
        }
    }
    *code = builder.block->instructions;
}

static void watch_program(Program *program)
{
    const bool *has_loops = find_functions_with_loops(program);
    FOR_EACH (function, program->functions)
        if (function->is_on_device)
            add_watches(program->arena, function, has_loops);
    analyse_calls(program);
    FOR_EACH (function, program->functions)
        if (function->is_on_device)
            FOR_EACH (block, function->blocks)
                check_calls(program->arena, function, &block->instructions);
}

void watch_loops(Program *program)
{
    watch_program(program);
    if (program->flat)
        watch_program(program->flat);
}
