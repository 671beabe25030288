// Puts NAME.spec.c together.
#include "emit/host_writer.h"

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
        // As a system header, the rest draws none of the warnings that the user has asked for.
        write_line(&out, "# 1 \"<clunkcc>\" 3");
        write_host_module(&writer, &out, request.kernel);
    }
    const char *host = text_stream_close(program->arena, &text);
    return is_written ? host : NULL;
}
