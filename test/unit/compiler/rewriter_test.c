#include "fixture.h"

#include "source/rewriter.h"
#include "support/process.h"

#include <sys/stat.h>

static const char *write_text(Rewriter *rewriter)
{
    Diagnostics diagnostics = {.stream = stderr};
    FILE *out = tmpfile();
    assert_true(rewriter_write(rewriter, &diagnostics, out));
    return read_back(out);
}

static const char *write_error(Rewriter *rewriter)
{
    Diagnostics diagnostics = {.stream = tmpfile()};
    FILE *out = tmpfile();
    assert_false(rewriter_write(rewriter, &diagnostics, out));
    assert_string_equal(read_back(out), "");
    return read_back(diagnostics.stream);
}

// Replaces every `old` by `new`.
static Rewriter *renew(const TokenStream *stream)
{
    Rewriter *rewriter = rewriter_create(arena, stream);
    FOR_EACH (token, stream->tokens)
        if (strcmp(token.text, "old") == 0)
            rewriter_replace(rewriter, token_index, "new");
    return rewriter;
}

static const char *rewrite(const char *source)
{
    return write_text(renew(preprocess_text(source)));
}

static void remove_blanks(char *text)
{
    for (const char *from = text; (*text = *from); from++)
        text += !strchr(" \n", *from);
}

// What both gcc and clang make of the text, away from the user's headers. Blanks do not count.
static void assert_expands_to(const char *text, const char *expected)
{
    const char *compilers[] = {"gcc", CLUNK_CLANG};
    char *wanted = arena_format(arena, "%s", expected);
    remove_blanks(wanted);
    mkdir("elsewhere", 0700);
    write_file("elsewhere/out.c", text);
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        char *output;
        assert_true(run_process(
            arena, WORDS(compilers[i], "-E", "-P", "-Werror", "elsewhere/out.c"), &output, NULL));
        remove_blanks(output);
        assert_string_equal(output, wanted);
    }
}

static void text_around_an_edit_is_kept(void **state)
{
    (void)state;
    assert_string_equal(rewrite("#define N 1\r\n\tN + old /* old */ + N; // \xE9"),
                        "#line 1 \"main.c\"\n#define N 1\r\n\tN + new /* old */ + N; // \xE9\n");
}

static void edits_keep_their_order_and_stay_apart(void **state)
{
    (void)state;
    Rewriter *rewriter = rewriter_create(arena, preprocess_text("a-x-b"));
    rewriter_insert_after(rewriter, 0, "c");
    rewriter_insert_after(rewriter, 0, "d");
    rewriter_replace(rewriter, 2, "lost");
    rewriter_replace(rewriter, 2, "");
    rewriter_insert_before(rewriter, 4, "e");
    rewriter_insert_before(rewriter, 4, "f");
    rewriter_insert_before(rewriter, 5, "end");
    assert_string_equal(write_text(rewriter), "#line 1 \"main.c\"\na c d- -e f b\nend\n");
}

static void only_the_edited_macro_use_is_expanded(void **state)
{
    (void)state;
    assert_contains(rewrite("#define N 1\n#define F(x) f(old, x)\nN; F(N); /* why */ N;\n"),
                    "\nN; f(new, 1); /* why */ N;\n");
}

static void copies_of_an_argument_are_edited_separately(void **state)
{
    (void)state;
    TokenStream *stream = preprocess_text("#define TWICE(x) x x #x\nTWICE(old)\n");
    Rewriter *rewriter = rewriter_create(arena, stream);
    rewriter_replace(rewriter, 1, "new");
    assert_expands_to(write_text(rewriter), "old new \"old\"");
}

static void pasted_names_do_not_expand_again(void **state)
{
    (void)state;
    assert_expands_to(rewrite("#define field u.field\n#define f(x) 2 * f(x)\n#define ID(x) x\n"
                              "ID(old + s.field + f(1)) + s.field __LINE__\n"),
                      "new + s.u.field + 2 * f(1) + s.u.field 4");
}

static void lines_keep_their_numbers(void **state)
{
    (void)state;
    assert_expands_to(rewrite("#define F(a, b) b a\n"
                              "F(old,\n x) __LINE__ o\\\nld __LINE__\n"
                              "__LINE__ __FILE__"),
                      "x new 3 new 4 5 \"main.c\"");
}

static void output_lines_may_start_inside_a_macro_use(void **state)
{
    (void)state;
    assert_expands_to(rewrite("#define NONE(x)\n#define OLD old\n"
                              "a\nNONE(\n1) OLD\nNONE\n(2) OLD __LINE__\n"),
                      "a new new 7");
}

static void macros_may_open_or_name_a_call(void **state)
{
    (void)state;
    assert_expands_to(rewrite("#define F(x) f(x) x\n#define OPEN F(\n#define START OPEN\n"
                              "#define ALIAS F\nSTART old) ; ALIAS(old)\n"),
                      "f(new) new ; f(new) new");
}

static void counter_keeps_counting(void **state)
{
    (void)state;
    assert_expands_to(rewrite("#define NEXT(x) x __COUNTER__\nNEXT(old);\nNEXT(b);\n"),
                      "new 0; b 1;");
}

static void pragmas_can_be_removed(void **state)
{
    (void)state;
    TokenStream *stream = preprocess_text("#define LOOP _Pragma(\"drop\") loop _Pragma(\"keep\")\n"
                                          "#pragma \\\n drop\na LOOP b __LINE__\n");
    Rewriter *rewriter = rewriter_create(arena, stream);
    FOR_EACH (token, stream->tokens)
        if (strcmp(token.text, "#pragma drop") == 0)
            rewriter_replace(rewriter, token_index, "");
    assert_expands_to(write_text(rewriter), "a loop #pragma keep b 4");
}

static void insertions_leave_a_pragma_its_line(void **state)
{
    (void)state;
    Rewriter *rewriter = rewriter_create(arena, preprocess_text("#pragma p\n__LINE__\n"));
    rewriter_insert_before(rewriter, 0, "__LINE__");
    rewriter_insert_after(rewriter, 0, "__LINE__");
    assert_expands_to(write_text(rewriter), "1 #pragma p 1 2");
}

static void headers_are_written_in_place(void **state)
{
    (void)state;
    mkdir("lib", 0700);
    write_file("lib/once.h", "\xEF\xBB\xBF#pragma once\n#include \"guard.h\"\nold __LINE__ // \\");
    write_file("lib/guard.h", "#ifndef GUARD\n#define GUARD\n__FILE__\n#endif\n");
    write_file("main.c", "#include <once.h>\n#include \"lib/../lib/once.h\"\n#include <guard.h>\n"
                         "#if __has_include(<once.h>)\n__FILE__ __LINE__\n#endif\n");
    TokenStream *stream = preprocess_file(WORDS(CLUNK_CLANG, "-w", "-Ilib"), "main.c");
    assert_expands_to(write_text(renew(stream)), "\"lib/guard.h\" new 3 \"main.c\" 5");
}

static void each_inclusion_has_its_own_edits(void **state)
{
    (void)state;
    write_file("list.def", "X(a)\n");
    assert_expands_to(rewrite("#define X(x) old x\n#include \"list.def\"\n#undef X\n"
                              "#define X(x) x x\n#include \"list.def\"\n"),
                      "new a a a");
}

static void forced_headers_come_first(void **state)
{
    (void)state;
    write_file("prelude.h", "#pragma once\nold\n");
    write_file("main.c", "#include \"prelude.h\"\n__LINE__\n");
    TokenStream *stream = preprocess_file(WORDS(CLUNK_CLANG, "-include", "prelude.h"), "main.c");
    assert_expands_to(write_text(renew(stream)), "new 2");
}

static void system_includes_stay_even_if_skipped(void **state)
{
    (void)state;
    const char *source = "#include <inttypes.h>\n#include <stdint.h>\n#include <inttypes.h>\n";
    assert_contains(rewrite(source), source);
}

static void line_directives_stay_in_force(void **state)
{
    (void)state;
    write_file("a.h", "old\n");
    assert_expands_to(rewrite("#line 50 \"a.y\"\nold\n#line 50\n#include \"a.h\"\n"
                              "old __FILE__ __LINE__\n"),
                      "new new new \"a.y\" 51");
}

static void system_headers_cannot_be_edited(void **state)
{
    (void)state;
    Rewriter *rewriter = rewriter_create(arena, preprocess_text("#include <stddef.h>\n"));
    rewriter_replace(rewriter, 0, "");
    assert_contains(write_error(rewriter), "it is in a system header");
}

static void directives_among_arguments_refuse_only_that_use(void **state)
{
    (void)state;
    const char *format = "#define F(x) x\nF(\n#if 1\n%s\n#endif\n);\n%s\n";
    assert_expands_to(rewrite(arena_format(arena, format, "a", "old")), "a; new");
    assert_contains(write_error(renew(preprocess_text(arena_format(arena, format, "old", "a")))),
                    "main.c:2:1: error: cannot rewrite");
}

static void ambiguous_line_directives_are_refused(void **state)
{
    (void)state;
    TokenStream *stream = preprocess_text("#if 0\n#line 9\nold\n#else\n#line 9\nold\n#endif\n");
    assert_contains(write_error(renew(stream)), "cannot be found for certain");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(text_around_an_edit_is_kept),
        TEST(edits_keep_their_order_and_stay_apart),
        TEST(only_the_edited_macro_use_is_expanded),
        TEST(copies_of_an_argument_are_edited_separately),
        TEST(pasted_names_do_not_expand_again),
        TEST(lines_keep_their_numbers),
        TEST(output_lines_may_start_inside_a_macro_use),
        TEST(macros_may_open_or_name_a_call),
        TEST(counter_keeps_counting),
        TEST(pragmas_can_be_removed),
        TEST(insertions_leave_a_pragma_its_line),
        TEST(headers_are_written_in_place),
        TEST(each_inclusion_has_its_own_edits),
        TEST(forced_headers_come_first),
        TEST(system_includes_stay_even_if_skipped),
        TEST(line_directives_stay_in_force),
        TEST(system_headers_cannot_be_edited),
        TEST(directives_among_arguments_refuse_only_that_use),
        TEST(ambiguous_line_directives_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
