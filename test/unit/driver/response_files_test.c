#include "driver/response_files.h"

#include "fixture.h"

static const char *split(Arena *arena, const char *text)
{
    return join(arena, split_response_file(arena, text), "|");
}

static void splits_at_white_space(void **state)
{
    assert_string_equal(split(*state, " a\tb\r\n\nc"), "a|b|c");
    assert_int_equal(split_response_file(*state, " \n").count, 0);
}

static void keeps_quoted_text_together(void **state)
{
    assert_string_equal(split(*state, "-I'my folder' \"it's\" '' x"), "-Imy folder|it's||x");
    assert_string_equal(split(*state, "'never closed"), "never closed");
}

static void honours_backslashes(void **state)
{
    assert_string_equal(split(*state, "a\\ b \\\"c\\\" 'd\\'e' f\\"), "a b|\"c\"|d'e|f\\");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_at_white_space),
        cmocka_unit_test(keeps_quoted_text_together),
        cmocka_unit_test(honours_backslashes),
    };
    return cmocka_run_group_tests(tests, create_arena, destroy_arena);
}
