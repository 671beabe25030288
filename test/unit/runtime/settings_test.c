#include "fixture.h"
#include "support/error.h"
#include "support/settings.h"

#include <stdio.h>
#include <stdlib.h>

static size_t expected_size;
static const char *expected_cache;

static void check_defaults(void)
{
    const ClunkSettings *settings = clunk_settings();
    assert_null(settings->device);
    assert_false(settings->host_only || settings->copy_memory);
    assert_int_equal(settings->max_memory, 0);
    assert_null(settings->stats_path);
}

static void empty_means_unset(void **state)
{
    (void)state;
    setenv("CLUNK_DEVICE", "", true);
    setenv("CLUNK_MEMORY", "", true);
    assert_int_equal(run_in_child(check_defaults), 0);
}

static void print_candidate(void)
{
    const ClunkSettings *settings = clunk_settings();
    fprintf(stderr, "%s%s", settings->candidate ? settings->candidate : "any",
            settings->waits_for_builds ? ", waiting" : "");
}

static const char *candidate_with(const char *name, const char *value)
{
    setenv(name, value, true);
    assert_int_equal(run_in_child(print_candidate), 0);
    return read_file("stderr");
}

static void the_candidate_is_a_gpu_unless_told_otherwise(void **state)
{
    (void)state;
    assert_string_equal(candidate_with("CLUNK_CANDIDATE", ""), "gpu");
    assert_string_equal(candidate_with("CLUNK_MOVE", "0"), "any, waiting");
    assert_string_equal(candidate_with("CLUNK_CANDIDATE", "1"), "1, waiting");
    assert_string_equal(candidate_with("CLUNK_MOVE", ""), "1");
    assert_string_equal(candidate_with("CLUNK_DEVICE", "cpu"), "cpu, waiting");
}

static void check_size(void)
{
    assert_int_equal(clunk_settings()->max_memory, expected_size);
}

static void sizes_take_units(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t size;
    } cases[] = {{"4096", 4096},
                 {"64k", 64 << 10},
                 {"256M", 256 << 20},
                 {"1GiB", 1 << 30},
                 {"3MB", 3 << 20}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        setenv("CLUNK_MAX_MEMORY", cases[i].text, true);
        expected_size = cases[i].size;
        assert_int_equal(run_in_child(check_size), 0);
    }
}

static void malformed_values_end_the_program(void **state)
{
    (void)state;
    static const char *const sizes[] = {"lots", "-1", "0", "1.5G", "12X", "1Mi", "99999999999T"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        setenv("CLUNK_MAX_MEMORY", sizes[i], true);
        assert_int_equal(run_in_child(check_defaults), 1);
        assert_contains(read_file("stderr"), "clunk: error: CLUNK_MAX_MEMORY is");
    }
    setenv("CLUNK_MEMORY", "move", true);
    assert_int_equal(run_in_child(check_defaults), 1);
    assert_contains(read_file("stderr"), "CLUNK_MEMORY is 'move'");
    unsetenv("CLUNK_MEMORY");
    unsetenv("CLUNK_MAX_MEMORY");
    setenv("CLUNK_MOVE", "3rd", true);
    assert_int_equal(run_in_child(check_defaults), 1);
    assert_contains(read_file("stderr"), "CLUNK_MOVE is '3rd'");
}

static void check_cache(void)
{
    const char *path = clunk_settings()->cache_path;
    assert_string_equal(path ? path : "nowhere", expected_cache);
}

static void assert_cache_after(const char *variable, const char *value, const char *expected)
{
    setenv(variable, value, true);
    expected_cache = expected;
    assert_int_equal(run_in_child(check_cache), 0);
}

static void the_cache_follows_the_most_specific_variable(void **state)
{
    (void)state;
    unsetenv("XDG_CACHE_HOME");
    assert_cache_after("HOME", "/home/ada", "/home/ada/.cache/openclunk");
    assert_cache_after("XDG_CACHE_HOME", "relative", "/home/ada/.cache/openclunk");
    assert_cache_after("XDG_CACHE_HOME", "/caches", "/caches/openclunk");
    assert_cache_after("CLUNK_CACHE", "/kernels", "/kernels");
    assert_cache_after("CLUNK_CACHE", "off", "nowhere");
}

static void a_message_can_quote_itself(void **state)
{
    (void)state;
    ClunkError error;
    assert_false(clunk_fail(&error, "cause %d", 7));
    clunk_fail(&error, "context: %s", error.message);
    assert_string_equal(error.message, "context: cause 7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(empty_means_unset),
        SCRATCH_TEST(the_candidate_is_a_gpu_unless_told_otherwise),
        SCRATCH_TEST(sizes_take_units),
        SCRATCH_TEST(malformed_values_end_the_program),
        SCRATCH_TEST(the_cache_follows_the_most_specific_variable),
        cmocka_unit_test(a_message_can_quote_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
