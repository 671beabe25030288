// Gives each strand its pedigree, on the threads and in the elision alike; see Note [Pedigrees] in
// include/clunk/pedigrees.h. A stub only carries it to the thread that runs the child.
#include "place/forks.h"
#include "target/host/host_writer.h"

// A loop's header stays in the function around it.
static const char *splits_name(const HostWriter *writer, const Function *function)
{
    while (function->kind == FUNCTION_LOOP)
        function = function->parent;
    return arena_format(writer->arena, "clunk_splits_%zu", function->index);
}

const char *origin_name(const HostWriter *writer, const Function *loop)
{
    return arena_format(writer->arena, "clunk_origin_%zu", loop->index);
}

const char *split_text(const HostWriter *writer, const Function *function)
{
    return arena_format(writer->arena, "CLUNK_SPLIT(%s)", splits_name(writer, function));
}

void write_borrowed_pedigree(const HostWriter *writer, Writer *out, const char *pedigree)
{
    if (writer->has_pedigrees)
        write_line(out, "CLUNK_BORROW_PEDIGREE(clunk_own_pedigree, %s, clunk_pedigree);", pedigree);
}

// For a child that runs where it stands: its parent goes on with the next split.
static const char *child_declaration(const HostWriter *writer, const Function *parent, size_t token)
{
    return arena_format(
        writer->arena,
        "CLUNK_BORROW_PEDIGREE(clunk_parent_%zu, clunk_pedigree, CLUNK_NEXT_SPLIT(%s)); ", token,
        splits_name(writer, parent));
}

// A statement expression would end the lives of compound literals among the arguments, so it is
// the last resort.
static void split_after_call(HostWriter *writer, const Function *parent, const Fork *fork)
{
    Arena *arena = writer->arena;
    const char *split = split_text(writer, parent), *before = "(", *after;
    if (!fork->is_arm && !fork->initializes) {
        after =
            arena_format(arena, ", %s%s)", is_tested_spawn(writer, fork) ? "" : "(void)", split);
    } else if (fork->obstacle) {
        before = arena_format(arena, "__extension__({ %s",
                              child_declaration(writer, parent, fork->tokens.last));
        after = "; })";
    } else if (fork->is_arm) {
        const char *target = writer->is_serial ? fork->declared_name
                                               : variable_at(writer, parent, fork->declared_name,
                                                             fork->declared_token);
        before = arena_format(arena, "(%s = ", target);
        after = arena_format(arena, ", %s, %s)", split, target);
    } else {
        before = "";
        after =
            arena_format(arena, ", *clunk_split_%zu __attribute__((__unused__)) = (%s, (void *)0)",
                         fork->tokens.last, split);
    }
    FOR_EACH (edit, fork->declaration)
        if (!fork->obstacle && (fork->is_arm || *edit.replacement))
            rewriter_replace(writer->rewriter, edit.token, edit.replacement);
    wrap(writer, fork->tokens, WRAPS_SPLIT, before, after);
}

static const char *own_splits(const HostWriter *writer, const Function *function)
{
    return function->host->splits ? arena_format(writer->arena, "CLUNK_BEGIN_SPLITS(%s); ",
                                                 splits_name(writer, function))
                                  : "";
}

static void declare_around(HostWriter *writer, const Function *function, int depth,
                           const char *first)
{
    const char *declarations =
        arena_format(writer->arena, "%s%s", first, own_splits(writer, function));
    if (*declarations)
        wrap(writer, whole_statement(writer, function), depth,
             arena_format(writer->arena, "{ %s", declarations), " }");
}

static void split_at_spawn(HostWriter *writer, const Function *parent, const Fork *fork)
{
    if (!fork->block)
        split_after_call(writer, parent, fork);
    else if (fork->is_parallel && !writer->is_serial)
        declare_around(writer, fork->block, WRAPS_SPLIT, "");
    else
        declare_around(writer, fork->block, WRAPS_SPLIT,
                       child_declaration(writer, parent, fork->block->tokens.first));
}

static void split_at_loop(HostWriter *writer, const Function *loop)
{
    Arena *arena = writer->arena;
    const char *origin = origin_name(writer, loop);
    declare_around(
        writer, loop, WRAPS_SPLIT,
        arena_format(arena, "CLUNK_BEGIN_ORIGIN(%s, %s); ", origin, splits_name(writer, loop)));
    declare_around(writer, loop->host->loop->body, WRAPS_STRAND,
                   arena_format(arena, "CLUNK_BEGIN_ITERATION(%s); ", origin));
}

void add_pedigrees(HostWriter *writer)
{
    FOR_EACH (function, writer->program->functions) {
        if (function->file != 0)
            continue;
        if (function->kind == FUNCTION_SOURCE)
            declare_around(writer, function, WRAPS_STRAND, "");
        if (function->host->loop)
            split_at_loop(writer, function);
        FOR_EACH (fork, function->host->spawns)
            split_at_spawn(writer, function, fork);
    }
}
