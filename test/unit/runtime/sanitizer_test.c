// Built with AddressSanitizer, which puts forbidden bytes between all these objects.
#include "job_fixture.h"

#include <stdlib.h>
#include <string.h>

static char global[10];

static void a_job_crosses_red_zones_unreported(void **state)
{
    (void)state;
    char local[10] = "";
    // The sanitizer's own strdup does not call malloc.
    char *objects[] = {local, global, calloc(10, 1), calloc(10, 1), calloc(LARGE, 1), strdup("ab")};
    enum { COUNT = sizeof objects / sizeof *objects };
    Job job = start_job();
    for (size_t i = 0; i < COUNT; i++)
        assert_true(clunk_image_add_pointer(job.image, (uintptr_t)objects[i]));
    close_job(&job, true);
    upload_job(&job);
    for (size_t i = 0; i < COUNT; i++)
        fill_on_device(&job, objects[i], 'x', 2);
    download_job(&job);
    end_job(&job);
    for (size_t i = 0; i < COUNT; i++)
        assert_string_equal(objects[i], "xx");
    for (size_t i = 2; i < COUNT; i++)
        free(objects[i]);
}

// Constants that nobody has registered travel together, with the red zones between them.
static void so_does_one_that_reads_a_large_table(void **state)
{
    (void)state;
    static const char table[LARGE] = "abc";
    Job job = start_job();
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)table));
    close_job(&job, false);
    upload_job(&job);
    assert_int_equal(read_on_device(&job, table + 2), 'c');
    end_job(&job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_crosses_red_zones_unreported),
        cmocka_unit_test(so_does_one_that_reads_a_large_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
