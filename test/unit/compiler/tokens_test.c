#include "fixture.h"

static const char *place_of(const TokenStream *stream, const char *text)
{
    Location location = stream->tokens.items[find_token(stream, text)].location;
    return arena_format(arena, "%s:%u:%u", location.file->path, location.line, location.column);
}

static void tokens_have_kinds_and_plain_spellings(void **state)
{
    (void)state;
    TokenStream *stream = preprocess_text("#define N 4\n"
                                          "a$ \\u00e9 0x1p+3 L\"\\\"\" '\\'' <% >>=\n"
                                          "#pragma cilk grainsize N\n");
    const Token expected[] = {
        {TOKEN_IDENTIFIER, .text = "a$"},
        {TOKEN_IDENTIFIER, .text = "é"},
        {TOKEN_NUMBER, .text = "0x1p+3"},
        {TOKEN_STRING, .text = "L\"\\\"\""},
        {TOKEN_CHARACTER, .text = "'\\''"},
        {TOKEN_PUNCTUATOR, .text = "{"},
        {TOKEN_PUNCTUATOR, .text = ">>="},
        {TOKEN_PRAGMA, .text = "#pragma cilk grainsize 4"},
        {TOKEN_END, .text = ""},
    };
    assert_int_equal(stream->tokens.count, COUNT_OF(expected));
    FOR_EACH (token, stream->tokens) {
        assert_int_equal(token.kind, expected[token_index].kind);
        assert_string_equal(token.text, expected[token_index].text);
    }
}

static void places_survive_how_the_file_was_saved(void **state)
{
    (void)state;
    TokenStream *stream = preprocess_text("\xEF\xBB\xBFint   a; /* \xE9\r\n"
                                          "*/\tint b, \\\r\n"
                                          "  lo\\\r\nng_name;\r\n"
                                          "#if 0\r\n"
                                          "#error don't\r\n"
                                          "it's prose\r\n"
                                          "#endif\r\n"
                                          "int é,  last;");
    assert_string_equal(place_of(stream, "a"), "main.c:1:7");
    assert_string_equal(place_of(stream, "b"), "main.c:2:8");
    assert_string_equal(place_of(stream, "long_name"), "main.c:3:3");
    assert_string_equal(place_of(stream, "last"), "main.c:9:10");
}

static void macros_lend_their_place_but_arguments_keep_theirs(void **state)
{
    (void)state;
    TokenStream *stream = preprocess_text("#define CALL(a, b) made(a + b)\n"
                                          "x =  CALL(first,\n"
                                          "          second) * after;\n");
    assert_string_equal(place_of(stream, "made"), "main.c:2:6");
    assert_string_equal(place_of(stream, "("), "main.c:2:6");
    assert_string_equal(place_of(stream, "first"), "main.c:2:11");
    assert_string_equal(place_of(stream, "second"), "main.c:3:11");
    assert_string_equal(place_of(stream, "after"), "main.c:3:21");
}

static void places_are_physical_despite_line_directives(void **state)
{
    (void)state;
    TokenStream *stream = preprocess_text("#line 70 \"a.y\"\na;\n#line 70\n b;\n"
                                          "#if 0\n#line 5\n#endif\n# 9 \"b.y\" 1\n  c;\n");
    assert_string_equal(place_of(stream, "a"), "main.c:2:1");
    assert_string_equal(place_of(stream, "b"), "main.c:4:2");
    assert_string_equal(place_of(stream, "c"), "main.c:9:3");
}

static void system_headers_are_flagged_and_left_unread(void **state)
{
    (void)state;
    TokenStream *stream = preprocess_text("#include <stddef.h>\nchar *p = NULL;\n");
    assert_true(stream->tokens.items[0].in_system_header);
    assert_null(stream->tokens.items[0].location.file->text);
    assert_string_equal(place_of(stream, "void"), "main.c:2:11");
}

static void any_file_name_works(void **state)
{
    (void)state;
    const char *path = "-1 a\"b'$(c)\\é.cilk";
    write_file(path, "int x;");
    TokenStream *stream = preprocess_file(WORDS(CLUNK_CLANG), path);
    assert_non_null(stream);
    assert_string_equal(place_of(stream, "x"), arena_format(arena, "./%s:1:5", path));
}

static void failure_yields_no_stream(void **state)
{
    (void)state;
    write_file("main.c", "#error expected by the test\n");
    assert_null(preprocess_file(WORDS(CLUNK_CLANG), "main.c"));
    assert_null(preprocess_file(WORDS(CLUNK_CLANG), "missing.c"));
    write_file("main.c", "int x;\n");
    assert_null(preprocess_file(WORDS(CLUNK_CLANG, "-P"), "main.c"));
}

// Quadratic work on these lines would outlast any time limit.
static void huge_lines_are_aligned(void **state)
{
    (void)state;
    enum { COUNT = 50000 };
    const char *units[] = {"0,0,0,", "N,N,N,", "P(0),,"};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        TokenStream *stream = preprocess_text(
            arena_format(arena, "#define N 1\n#define P(x) x,x\n%send;", repeat(units[i], COUNT)));
        assert_string_equal(place_of(stream, "end"), "main.c:3:300001");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tokens_have_kinds_and_plain_spellings),
        TEST(places_survive_how_the_file_was_saved),
        TEST(macros_lend_their_place_but_arguments_keep_theirs),
        TEST(places_are_physical_despite_line_directives),
        TEST(system_headers_are_flagged_and_left_unread),
        TEST(any_file_name_works),
        TEST(failure_yields_no_stream),
        TEST(huge_lines_are_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
