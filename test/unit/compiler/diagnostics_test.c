#include "fixture.h"

static Location place(const char *text, unsigned line, unsigned column)
{
    SourceFile *file = NEW(arena, SourceFile);
    *file = (SourceFile){"a.c", text, text ? strlen(text) : 0, .is_library = false};
    return (Location){file, line, column};
}

static const char *error_at(Location location)
{
    Diagnostics diagnostics = {.stream = tmpfile()};
    report_error(&diagnostics, location, "bad %s", "x");
    assert_int_equal(diagnostics.error_count, 1);
    return read_back(diagnostics.stream);
}

static void caret_copies_tabs_and_counts_characters(void **state)
{
    (void)state;
    assert_string_equal(error_at(place("a\r\n\té x\r\nb", 2, 5)),
                        "a.c:2:5: error: bad x\n\té x\n\t  ^\n");
    assert_string_equal(error_at(place("/*\xE9\xA9*/x", 1, 7)),
                        "a.c:1:7: error: bad x\n/*\xE9\xA9*/x\n      ^\n");
}

static void no_location_names_the_program(void **state)
{
    (void)state;
    assert_string_equal(error_at((Location){0}), "clunkcc: error: bad x\n");
}

static void unread_file_is_read_on_demand(void **state)
{
    (void)state;
    assert_string_equal(error_at(place(NULL, 1, 1)), "a.c:1:1: error: bad x\n");
    write_file("a.c", "x\n");
    assert_string_equal(error_at(place(NULL, 1, 1)), "a.c:1:1: error: bad x\nx\n^\n");
    assert_string_equal(error_at(place(NULL, 9, 1)), "a.c:9:1: error: bad x\n");
}

static void warnings_follow_their_severity(void **state)
{
    (void)state;
    Diagnostics diagnostics = {.stream = tmpfile()};
    assert_true(report_warning(&diagnostics, WARNING_HOST_ONLY, (Location){0}, "slow"));
    diagnostics.severity[WARNING_HOST_ONLY] = SEVERITY_IGNORED;
    assert_false(report_warning(&diagnostics, WARNING_HOST_ONLY, (Location){0}, "hidden"));
    assert_int_equal(diagnostics.error_count, 0);
    diagnostics.severity[WARNING_HOST_ONLY] = SEVERITY_ERROR;
    assert_true(report_warning(&diagnostics, WARNING_HOST_ONLY, (Location){0}, "slow"));
    assert_int_equal(diagnostics.error_count, 1);
    assert_string_equal(read_back(diagnostics.stream),
                        "clunkcc: warning: slow [-Whost-only]\n"
                        "clunkcc: error: slow [-Werror,-Whost-only]\n");
}

static void repeats_and_their_notes_print_once(void **state)
{
    (void)state;
    Diagnostics diagnostics = {.stream = tmpfile()};
    for (unsigned i = 0; i < 3; i++) {
        report_error(&diagnostics, place(NULL, 1 + i / 2, 1), "bad");
        report_note(&diagnostics, (Location){0}, "why");
    }
    assert_string_equal(read_back(diagnostics.stream), "a.c:1:1: error: bad\nclunkcc: note: why\n"
                                                       "a.c:2:1: error: bad\nclunkcc: note: why\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(caret_copies_tabs_and_counts_characters), TEST(no_location_names_the_program),
        TEST(unread_file_is_read_on_demand),           TEST(warnings_follow_their_severity),
        TEST(repeats_and_their_notes_print_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
