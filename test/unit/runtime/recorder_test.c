#include "fixture.h"
#include "support/recorder.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <clunk/host.h>

static void statistics_are_written_without_any_job(void **state)
{
    (void)state;
    setenv("CLUNK_STATS", "stats.json", true);
    assert_int_equal(run_in_child(clunk_start_recording), 0);
    assert_contains(read_file("stats.json"), "{\"device\": \"host\", \"launches\": 0,");
}

static void report_a_little_of_everything(void)
{
    clunk_start_recording();
    double now = clunk_now_ms();
    clunk_record_open("a \"quoted\" device", now);
    clunk_record_build(true, now);
    clunk_record_transfer(true, 100, now);
    clunk_record_transfer(false, 30, now);
    for (int i = 0; i < 2; i++) {
        clunk_record_launch();
        clunk_record_kernel("round", now, 1.25);
        clunk_record_job(&(ClunkSite){.clunk_file = "a.c", .clunk_name = "f"}, i == 0, now);
    }
    clunk_record_counter("queued", 42);
    assert_int_equal(mkdir("elsewhere", 0700) || chdir("elsewhere"), 0);
}

static void reports_add_up(void **state)
{
    (void)state;
    setenv("CLUNK_STATS", "stats.json", true);
    assert_int_equal(run_in_child(report_a_little_of_everything), 0);
    const char *text = read_file("stats.json");
    assert_contains(text, "\"device\": \"a \\u0022quoted\\u0022 device\"");
    assert_contains(text, "\"launches\": 2, \"kernel_ms\": 2.500000,");
    assert_contains(text, "\"bytes_to_device\": 100, \"bytes_to_host\": 30,");
    assert_contains(text, "\"jobs\": 2, \"host_jobs\": 1,");
    assert_contains(text, "\"cache_hits\": 1}");
}

static void the_trace_has_two_lanes(void **state)
{
    (void)state;
    setenv("CLUNK_TRACE", "trace.json", true);
    assert_int_equal(run_in_child(report_a_little_of_everything), 0);
    const char *text = read_file("trace.json");
    assert_contains(text, "{\"name\":\"open\",\"pid\":1,");
    assert_contains(text, "{\"name\":\"round\",\"pid\":2,");
    assert_contains(text, "\"ph\":\"X\",\"dur\":1250.000}");
    assert_contains(text, "\"ph\":\"C\",\"args\":{\"value\":42}}");
}

static void fork_after_starting(void)
{
    clunk_start_recording();
    assert_int_equal(run_in_child(clunk_record_launch), 0);
    assert_int_equal(access("stats.json", F_OK), -1);
}

static void a_forked_child_writes_nothing(void **state)
{
    (void)state;
    setenv("CLUNK_STATS", "stats.json", true);
    assert_int_equal(run_in_child(fork_after_starting), 0);
    assert_contains(read_file("stats.json"), "\"launches\": 0,");
}

static void an_unwritable_file_is_a_warning(void **state)
{
    (void)state;
    setenv("CLUNK_STATS", "missing/stats.json", true);
    assert_int_equal(run_in_child(clunk_start_recording), 0);
    assert_contains(read_file("stderr"), "clunk: warning: cannot write");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(statistics_are_written_without_any_job),
        SCRATCH_TEST(reports_add_up),
        SCRATCH_TEST(the_trace_has_two_lanes),
        SCRATCH_TEST(a_forked_child_writes_nothing),
        SCRATCH_TEST(an_unwritable_file_is_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
