// Puts NAME.spec.c together.
#include "emit/host_writer.h"

// The warnings that the user has asked for are about the user's own code.
static void silence_warnings(Writer *out)
{
    static const char *const names[] = {"pragmas",          "unknown-warning-option",
                                        "pedantic",         "overlength-strings",
                                        "cast-qual",        "cast-align",
                                        "conversion",       "sign-conversion",
                                        "float-conversion", "double-promotion",
                                        "redundant-decls",  "c++-compat",
                                        "padded",           "packed",
                                        "attributes",       "deprecated-declarations",
                                        "unused",           "everything"};
    write_line(out, "#line 1 \"<clunkcc>\"");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        write_line(out, "#pragma GCC diagnostic ignored \"-W%s\"", names[i]);
}

const char *emit_host(const Program *program, Diagnostics *diagnostics, HostRequest request)
{
    HostWriter writer = {.arena = program->arena,
                         .program = program,
                         .stream = request.stream,
                         .rewriter = rewriter_create(program->arena, request.stream)};
    FOR_EACH (edit, program->elision)
        rewriter_replace(writer.rewriter, edit.token, edit.replacement);
    if (request.kernel)
        edit_host_code(&writer);

    TextStream text;
    text_stream_open(&text);
    Writer out = {.file = text.file};
    write_line(&out, "/* Written by clunkcc: the program's own text%s. */",
               request.kernel ? ", then its tasks and kernel" : " as its serial elision");
    // Its parameters have plain names, which the user's macros could replace.
    if (request.kernel && program->runs_by_levels)
        write_line(&out, "#include <clunk/spec.h>");
    fputs(request.preamble, text.file);
    if (request.kernel) {
        write_line(&out, "#include <clunk/runtime.h>");
        write_line(&out, "static ClunkModule clunk_module;");
    }
    bool is_written = rewriter_write(writer.rewriter, diagnostics, text.file);
    if (is_written && request.kernel) {
        silence_warnings(&out);
        write_host_module(&writer, &out, request.kernel);
    }
    const char *host = text_stream_close(program->arena, &text);
    return is_written ? host : NULL;
}
