// Most calls in a recursion are leaves. Where a function can tell that it is one by a little
// arithmetic, its callers do that arithmetic themselves and push no frame. If the answer is no,
// the callee starts from the top, so only code without side effects is copied.
#include "ir/clone.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "opt/passes.h"

// In nodes of expressions, over all the paths that are copied.
enum { MAX_COST = 80, MAX_STRUCT_BYTES = 32 };

// The blocks at the start of a function, unfolded into a tree. A missing branch means a real call.
typedef struct Prefix {
    Block code; // A copy, since the original may be edited meanwhile.
    struct Prefix *next[2];
} Prefix;

typedef struct {
    Arena *arena;
    bool *is_on_path; // By block index.
    int budget;
} Unfolder;

static void charge(const Expression *expression, void *context)
{
    Unfolder *unfolder = context;
    // The device's compiler takes a small struct apart, unless it is indexed.
    bool is_cheap =
        expression->type.size <= MAX_STRUCT_BYTES && expression->kind != EXPRESSION_ADDRESS &&
        (expression->kind != EXPRESSION_PART ||
         expression->operands[0]->kind == EXPRESSION_INTEGER) &&
        !expression->is_volatile &&
        (expression->kind != EXPRESSION_PRIMITIVE || expression->primitive->kind == PRIMITIVE_PURE);
    unfolder->budget -= is_cheap ? 1 : MAX_COST + 1;
}

// No child has been spawned on the way, so a sync does nothing.
static bool is_skipped(const Instruction *instruction)
{
    return instruction->kind == INSTRUCTION_SYNC || only_declares(instruction);
}

// Returns NULL unless some path from the block reaches a return within the budget.
static Prefix *unfold(Unfolder *unfolder, const Block *block)
{
    int budget = unfolder->budget--;
    Prefix *prefix = NEW(unfolder->arena, Prefix);
    prefix->code.exit = block->exit;
    visit_exit(&block->exit, charge, unfolder);
    bool is_pure = !unfolder->is_on_path[block->index];
    FOR_EACH (instruction, block->instructions) {
        if (is_skipped(instruction))
            continue;
        is_pure &= instruction->kind == INSTRUCTION_ASSIGN && variable_of(instruction->target);
        visit_instruction(instruction, charge, unfolder);
        LIST_PUSH(unfolder->arena, prefix->code.instructions, instruction);
    }
    if (is_pure && unfolder->budget >= 0) {
        unfolder->is_on_path[block->index] = true;
        for (unsigned i = 0; i < successor_count(block); i++)
            prefix->next[i] = unfold(unfolder, block->exit.targets[i]);
        unfolder->is_on_path[block->index] = false;
        if (block->exit.kind == EXIT_RETURN || prefix->next[0] || prefix->next[1])
            return prefix;
    }
    // A search that finds nothing still costs a little, which bounds the number of paths tried.
    unfolder->budget = budget - 1;
    return NULL;
}

static bool assigns(const Prefix *prefix, const Variable *variable)
{
    if (!prefix)
        return false;
    FOR_EACH (instruction, prefix->code.instructions)
        if (variable_of(instruction->target) == variable)
            return true;
    return assigns(prefix->next[0], variable) || assigns(prefix->next[1], variable);
}

static bool mentions(const Prefix *prefix, const Variable *variable)
{
    if (!prefix)
        return false;
    FOR_EACH (instruction, prefix->code.instructions)
        if (instruction_mentions(instruction, variable))
            return true;
    return mentions_variable(prefix->code.exit.value, variable) ||
           mentions(prefix->next[0], variable) || mentions(prefix->next[1], variable);
}

typedef struct {
    Cloner cloner;
    Builder builder;
    const Instruction *call;
    Block *real_call, *after;
} Site;

static void copy_prefix(Site *site, const Prefix *prefix)
{
    Builder *builder = &site->builder;
    if (!prefix) {
        build_jump(builder, site->real_call);
        return;
    }
    FOR_EACH (instruction, prefix->code.instructions)
        clone_instruction(&site->cloner, builder, instruction);
    Expression *value = clone_expression(&site->cloner, prefix->code.exit.value);
    if (prefix->code.exit.kind == EXIT_JUMP) {
        copy_prefix(site, prefix->next[0]);
    } else if (prefix->code.exit.kind == EXIT_BRANCH) {
        Block *arms[] = {new_block(builder), new_block(builder)};
        build_branch(builder, value, arms[0], arms[1]);
        for (size_t i = 0; i < COUNT_OF(arms); i++) {
            builder->block = arms[i];
            copy_prefix(site, prefix->next[i]);
        }
    } else {
        const Spawn *spawn = site->call->spawn;
        if (spawn && spawn->result)
            build_set(builder, spawn->result, value);
        if (spawn)
            build_copies(builder, &spawn->inlet);
        else if (site->call->target)
            build_assign(builder, site->call->target, value);
        build_jump(builder, site->after);
    }
}

// Returns the block that holds what followed the call.
static Block *test_at_site(Arena *arena, Function *function, Block *block, size_t position,
                           const Prefix *prefix)
{
    Instruction *call = block->instructions.items[position];
    Site site = {.cloner = start_cloning(arena, call->callee, function),
                 .builder = {arena, function, block, call->location},
                 .call = call,
                 .after = split_block(arena, function, block, position + 1)};
    site.real_call = split_block(arena, function, block, position);
    site.real_call->exit =
        (Exit){.kind = EXIT_JUMP, .location = call->location, .targets = {site.after}};
    FOR_EACH (parameter, call->callee->parameters) {
        Expression **argument = &call->arguments.items[parameter_index];
        // A struct is used where it is, since nothing in the copy assigns to the caller's
        // variables.
        if ((*argument)->kind == EXPRESSION_VARIABLE && parameter->type.kind == TYPE_BYTES &&
            !assigns(prefix, parameter)) {
            site.cloner.copies[parameter->index] = (*argument)->variable;
        } else if (parameter->type.kind != TYPE_BYTES || mentions(prefix, parameter)) {
            *argument = build_snapshot(&site.builder, *argument);
            build_set(&site.builder, clone_variable(&site.cloner, parameter), *argument);
        }
    }
    copy_prefix(&site, prefix);
    return site.after;
}

static bool is_worth_testing(const Instruction *instruction)
{
    if (instruction->kind == INSTRUCTION_SPAWN)
        return !instruction->spawn->is_ordered;
    return instruction->kind == INSTRUCTION_CALL && instruction->callee->is_recursive;
}

static void test_base_cases_in(Arena *arena, Function *function, Prefix *const *prefixes)
{
    enum { MAX_SITES = 256 }; // Beyond these, the copies would only slow the builds.
    unsigned sites = 0;
    for (size_t index = 0, count = function->blocks.count; index < count; index++) {
        Block *block = function->blocks.items[index];
        for (size_t i = 0; i < block->instructions.count && sites < MAX_SITES;) {
            const Instruction *instruction = block->instructions.items[i++];
            if (is_worth_testing(instruction) && prefixes[instruction->callee->index]) {
                block = test_at_site(arena, function, block, i - 1,
                                     prefixes[instruction->callee->index]);
                i = 0;
                sites++;
            }
        }
    }
    tidy_blocks(arena, function);
}

void test_base_cases(Program *program)
{
    Arena *arena = program->arena;
    Prefix **prefixes = NEW_ARRAY(arena, Prefix *, program->functions.count);
    FOR_EACH (function, program->functions)
        if (function->is_on_device) {
            Unfolder unfolder = {arena, NEW_ARRAY(arena, bool, function->blocks.count), MAX_COST};
            prefixes[function->index] = unfold(&unfolder, function->blocks.items[0]);
        }
    FOR_EACH (function, program->functions)
        if (function->is_on_device && function->kind != FUNCTION_ROOT &&
            !(function->effects & EFFECT_ABORTS))
            test_base_cases_in(arena, function, prefixes);
}
