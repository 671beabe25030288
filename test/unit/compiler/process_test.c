#include "fixture.h"

#include "support/process.h"

static void arguments_stay_text(void **state)
{
    (void)state;
    char *output;
    size_t size;
    assert_true(run_process(arena, WORDS("printf", "%s|", "a b", "$(c)", "'\"\\"), &output, &size));
    assert_string_equal(output, "a b|$(c)|'\"\\|");
    assert_int_equal(size, strlen(output));
}

static void output_that_fills_the_buffer_is_terminated(void **state)
{
    (void)state;
    char *output;
    size_t size;
    assert_true(run_process(arena, WORDS("printf", "%262144s", "x"), &output, &size));
    assert_int_equal(size, 262144);
    assert_string_equal(output + size - 1, "x");
}

static void only_status_zero_succeeds(void **state)
{
    (void)state;
    char *output;
    assert_true(run_process(arena, WORDS("true"), NULL, NULL));
    assert_false(run_process(arena, WORDS("false"), NULL, NULL));
    assert_false(run_process(arena, WORDS("./missing"), &output, NULL));
    assert_false(run_process(arena, WORDS("sh", "-c", "kill $$"), NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(arguments_stay_text),
        TEST(output_that_fills_the_buffer_is_terminated),
        TEST(only_status_zero_succeeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
