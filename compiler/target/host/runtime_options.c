// Hides the options of Cilk-5's runtime from main. <clunk/options.h> reads them before main runs.
#include "target/host/host_writer.h"

#include <string.h>

static const Function *find_cilk_main(const Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->kind == FUNCTION_SOURCE && function->file == 0 && function->is_cilk &&
            strcmp(function->name, "main") == 0)
            return function;
    return NULL;
}

static bool uses_getopt_long(const TokenStream *stream)
{
    FOR_EACH (token, stream->tokens)
        if (!token.in_system_header && strstr(token.text, "getopt_long") == token.text)
            return true;
    return false;
}

// A program that spells out an option, as in `strcmp(argv[1], "--stats")`, keeps it.
static const char *list_own_options(const HostWriter *writer)
{
    bool omits_dashes = uses_getopt_long(writer->stream);
    const char *list = "";
    FOR_EACH (token, writer->stream->tokens) {
        if (token.kind != TOKEN_STRING || token.in_system_header || token.text[0] != '"')
            continue;
        const char *word = token.text + 1;
        if (word[strspn(word, "-abcdefghijklmnopqrstuvwxyz")] != '"')
            continue;
        if (*word == '-')
            list = arena_format(writer->arena, "%s \"%s,", list, word);
        else if (omits_dashes)
            list = arena_format(writer->arena, "%s \"-%s, \"--%s,", list, word, word);
    }
    return list;
}

// The parameter may be const, so it gets another name, and a variable takes over its own. Returns
// that variable's declaration.
static const char *adjust_parameter(const HostWriter *writer, const Function *main_function,
                                    size_t index, char operation)
{
    const VariableList *parameters = &main_function->parameters;
    const char *name = index < parameters->count ? parameters->items[index]->name : NULL;
    if (!name)
        return "";
    const char *declaration = "", *given = arena_format(writer->arena, "clunk_given_%s", name);
    for (size_t token = main_function->first_token; token < main_function->tokens.first; token++) {
        if (strcmp(writer->stream->tokens.items[token].text, name) != 0)
            continue;
        rewriter_replace(writer->rewriter, token, given);
        declaration = arena_format(
            writer->arena, "__typeof__(%s) %s __attribute__((__unused__)) = %s %c clunk_skipped; ",
            given, name, given, operation);
    }
    return declaration;
}

void hide_runtime_options(const HostWriter *writer, Writer *out)
{
    const Function *main_function = find_cilk_main(writer->program);
    if (!main_function)
        return;
    write_line(out, "#define CLUNK_OWN_OPTIONS%s", list_own_options(writer));
    write_line(out, "#include <clunk/options.h>");

    const char *argc = adjust_parameter(writer, main_function, 0, '-');
    const char *argv = adjust_parameter(writer, main_function, 1, '+');
    if (!*argc && !*argv)
        return;
    // A block round the body comes before whatever is inserted into that, and is valid C89.
    rewriter_insert_before(writer->rewriter, main_function->tokens.first,
                           arena_format(writer->arena,
                                        "{ int clunk_skipped = clunk_words_to_skip(); %s%s", argc,
                                        argv));
    rewriter_insert_after(writer->rewriter, main_function->tokens.last, " }");
}
