// The host's copy of a cilk_for runs in stretches, between which the device may take over. Each is
// a counted loop with the user's own step and body, so it is optimised like the serial elision:
//
//     for (START; the length of the next stretch, while CONDITION holds;)
//         for (; clunk_left; clunk_left--, STEP) BODY
#include "ir/expression.h"
#include "ir/passage.h"
#include "target/host/host_writer.h"

static const char *text_of(const HostWriter *writer, TokenRange tokens)
{
    const char *text = writer->stream->tokens.items[tokens.first].text;
    for (size_t token = tokens.first + 1; token <= tokens.last; token++)
        text = arena_format(writer->arena, "%s %s", text, writer->stream->tokens.items[token].text);
    return text;
}

// In bytes, for a pointer. A negative one may have been converted to an unsigned type.
static const char *stride_text(const HostWriter *writer, const LoopSyntax *loop)
{
    Arena *arena = writer->arena;
    const char *stride = "1L";
    if (loop->stride.last)
        stride = arena_format(arena, "(long)%s(%s)", loop->stride_size == 4 ? "(int)" : "",
                              text_of(writer, loop->stride));
    if (loop->compared.kind == TYPE_POINTER)
        stride = arena_format(arena, "%s * (long)sizeof *%s", stride, loop->control);
    return arena_format(arena, "%s%s", loop->subtracts ? "-" : "", stride);
}

// Unsigned, so that it cannot overflow.
static const char *distance_text(const HostWriter *writer, const LoopSyntax *loop, bool is_up)
{
    const char *type = host_type(integer_type(loop->compared.size, false));
    const char *limit = text_of(writer, loop->limit);
    return arena_format(writer->arena, "(%s)(%s) - (%s)(%s)", type, is_up ? limit : loop->control,
                        type, is_up ? loop->control : limit);
}

static const char *span_text(const HostWriter *writer, const LoopSyntax *loop)
{
    Operator comparison = loop->comparison;
    if (comparison == OPERATOR_NOT_EQUAL)
        return arena_format(writer->arena, "(%s > 0 ? %s : %s)", stride_text(writer, loop),
                            distance_text(writer, loop, true), distance_text(writer, loop, false));
    bool is_up = comparison == OPERATOR_LESS || comparison == OPERATOR_LESS_EQUAL;
    bool is_inclusive = comparison == OPERATOR_LESS_EQUAL || comparison == OPERATOR_GREATER_EQUAL;
    return arena_format(writer->arena, "%s%s", distance_text(writer, loop, is_up),
                        is_inclusive ? " + 1UL" : "");
}

const char *loop_call(const HostWriter *writer, const Function *loop, bool resumes)
{
    Arena *arena = writer->arena;
    const char *arguments = "";
    FOR_EACH (capture, loop->captures)
        arguments =
            arena_format(arena, "%s, %s%s", arguments, capture.by_address ? "&" : "", capture.name);
    if (loop->loop_syntax) {
        arguments = arena_format(arena, "%s, %d", arguments, resumes);
        FOR_EACH (variable, loop->loop_syntax->variables)
            if (variable.is_private)
                arguments = arena_format(arena, "%s, %s", arguments, resumes ? variable.name : "0");
    }
    return arena_format(arena, "%s(%s)", stub_name(writer, "call", loop),
                        *arguments ? arguments + 2 : "");
}

void pace_loop(HostWriter *writer, const Function *loop)
{
    Arena *arena = writer->arena;
    const LoopSyntax *syntax = loop->loop_syntax;
    size_t first_semicolon = syntax->condition.first - 1, second = syntax->condition.last + 1;
    rewriter_insert_after(writer->rewriter, first_semicolon,
                          arena_format(arena,
                                       " (clunk_left = clunk_next_stretch(&%s, &clunk_pace, (",
                                       stub_name(writer, "entry", loop)));
    rewriter_replace(
        writer->rewriter, second,
        arena_format(
            arena,
            ") ? %s : 0, %s)) != 0 || (clunk_pace.clunk_moves && (clunk_left = !%s) != 0);)"
            " for (; clunk_left; clunk_left--,",
            span_text(writer, syntax), stride_text(writer, syntax), loop_call(writer, loop, true)));
}
