#include "driver/paths.h"

#include "fixture.h"

static void finds_the_folder(void **state)
{
    assert_string_equal(path_folder(*state, "a/b/fib.cilk"), "a/b");
    assert_string_equal(path_folder(*state, "fib.cilk"), ".");
    assert_string_equal(path_folder(*state, "/fib.cilk"), "/");
}

static void splits_at_the_last_dot(void **state)
{
    assert_string_equal(path_stem(*state, "out/fib.spec.c"), "fib.spec");
    assert_string_equal(path_suffix("out/fib.spec.c"), "c");
    assert_string_equal(path_with_suffix(*state, "out/fib.c.o", "d"), "out/fib.c.d");
}

static void ignores_dots_in_folders(void **state)
{
    assert_string_equal(path_stem(*state, "v1.2/fib"), "fib");
    assert_string_equal(path_suffix("v1.2/fib"), "");
    assert_string_equal(path_with_suffix(*state, "v1.2/fib", "d"), "v1.2/fib.d");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_folder),
        cmocka_unit_test(splits_at_the_last_dot),
        cmocka_unit_test(ignores_dots_in_folders),
    };
    return cmocka_run_group_tests(tests, create_arena, destroy_arena);
}
