// Uploads and downloads in a program that starts no thread.
#include "job_fixture.h"
#include "os/interpose/threads.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static Job uploaded_job(const void *pointer)
{
    Job job = start_job();
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)pointer));
    close_job(&job, true);
    upload_job(&job);
    return job;
}

static void only_changed_bytes_come_back(void **state)
{
    (void)state;
    unsigned char *bytes = calloc(101, 1);
    Job job = uploaded_job(bytes);
    for (size_t i = 0; i < 101; i++) {
        if (i % 3 == 0 || i >= 60)
            fill_on_device(&job, &bytes[i], 'd', 1);
        else
            bytes[i] = 'h';
    }
    download_job(&job);
    for (size_t i = 0; i < 101; i++)
        assert_int_equal(bytes[i], i % 3 == 0 || i >= 60 ? 'd' : 'h');
    end_job(&job);
    free(bytes);
}

static void a_part_comes_back_alone_and_once(void **state)
{
    (void)state;
    char *text = strdup("aaaaaa");
    Job job = uploaded_job(text);
    fill_on_device(&job, text, 'b', 6);
    download_part(&job, text + 2, 3);
    assert_string_equal(text, "aabbba");
    text[3] = 'c';
    download_job(&job);
    assert_string_equal(text, "bbbcbb");
    end_job(&job);
    free(text);
}

static void a_job_can_start_again(void **state)
{
    (void)state;
    char *text = strdup("aa"), *later = calloc(LARGE, 1);
    Job job = uploaded_job(text);
    fill_on_device(&job, text, 'x', 2);
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)later));
    close_job(&job, true);
    upload_job(&job);
    fill_on_device(&job, text + 1, 'b', 1);
    fill_on_device(&job, later, 'c', 1);
    download_job(&job);
    assert_string_equal(text, "ab");
    assert_string_equal(later, "c");
    end_job(&job);
    free(text);
    free(later);
}

static struct {
    unsigned char before[100], large[LARGE], after[100];
} variables;

static void large_objects_travel_between_small_ones(void **state)
{
    (void)state;
    clunk_register_object(&registry, variables.large, LARGE);
    Job job = start_job();
    clunk_image_add_range(job.image, variables.before + 50, 50);
    clunk_image_add_range(job.image, variables.large, LARGE);
    clunk_image_add_range(job.image, variables.large + 5, LARGE / 2);
    clunk_image_add_range(job.image, variables.after, 100);
    close_job(&job, false);
    variables.before[70] = variables.large[LARGE - 1] = variables.after[99] = 1;
    upload_job(&job);
    assert_false(clunk_program_has_threads());
    assert_int_equal(read_on_device(&job, &variables.before[70]), 1);
    assert_int_equal(read_on_device(&job, &variables.large[LARGE - 1]), 1);
    assert_int_equal(read_on_device(&job, &variables.after[99]), 1);

    variables.before[98] = variables.after[1] = 2;
    fill_on_device(&job, &variables.before[99], 3, 1);
    fill_on_device(&job, variables.large, 3, LARGE);
    fill_on_device(&job, variables.after, 3, 1);
    download_job(&job);
    assert_memory_equal(&variables.before[98], "\2\3\3", 3);
    assert_memory_equal(&variables.large[LARGE - 1], "\3\3\2", 3);
    end_job(&job);
}

static void changes_are_merged_across_windows(void **state)
{
    (void)state;
    const size_t size = 9 * LARGE;
    unsigned char *memory = map_fenced(size);
    Job job = uploaded_job(memory);
    fill_on_device(&job, memory + 3, 7, size - 6);
    download_job(&job);
    assert_memory_equal(memory, "\0\0\0\7", 4);
    assert_memory_equal(memory + 3, memory + 4, size - 7);
    assert_memory_equal(memory + size - 4, "\7\0\0\0", 4);
    end_job(&job);
}

static void assert_round_trip(const unsigned char *object, size_t index, unsigned char value)
{
    Job job = uploaded_job(object + index);
    assert_int_equal(read_on_device(&job, object + index), value);
    download_job(&job);
    end_job(&job);
}

static void read_only_memory_is_never_written(void **state)
{
    (void)state;
    static const unsigned char table[LARGE] = {[5] = 1};
    clunk_register_object(&registry, table, sizeof table);
    assert_round_trip(table, 5, 1);

    static const unsigned char *const relocated[LARGE / 8] = {table};
    clunk_register_object(&registry, relocated, sizeof relocated);
    assert_round_trip((const unsigned char *)relocated, 8, 0);

    unsigned char *block = aligned_alloc(LARGE, 2 * LARGE);
    block[1] = 2;
    assert_int_equal(mprotect(block, LARGE, PROT_READ), 0);
    assert_int_equal(mprotect(block + LARGE, LARGE, PROT_NONE), 0);
    assert_round_trip(block, 1, 2);
    assert_int_equal(mprotect(block, 2 * LARGE, PROT_READ | PROT_WRITE), 0);
    free(block);
}

static void memory_may_vanish_during_a_job(void **state)
{
    (void)state;
    const size_t size = 40 * LARGE;
    unsigned char *early = malloc(size), *late = malloc(size), *mapping = map_fenced(2 * LARGE);
    Job job = start_job();
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)early) &&
                clunk_image_add_pointer(job.image, (uintptr_t)late) &&
                clunk_image_add_pointer(job.image, (uintptr_t)mapping));
    close_job(&job, false);
    free(early);
    assert_int_equal(mprotect(mapping, LARGE, PROT_NONE), 0);
    mapping[LARGE] = 1;
    upload_job(&job);
    assert_int_equal(read_on_device(&job, mapping + LARGE), 1);
    free(late);
    download_job(&job);
    end_job(&job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_changed_bytes_come_back),
        cmocka_unit_test(a_part_comes_back_alone_and_once),
        cmocka_unit_test(a_job_can_start_again),
        cmocka_unit_test(large_objects_travel_between_small_ones),
        cmocka_unit_test(changes_are_merged_across_windows),
        cmocka_unit_test(read_only_memory_is_never_written),
        cmocka_unit_test(memory_may_vanish_during_a_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
