// A program that replaces a part of the allocator, so that the runtime cannot know its blocks.
#include "heap/allocator.h"
#include "heap/heap.h"
#include "job_fixture.h"

#include <stdlib.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
__attribute__((no_sanitize("address"))) void free(void *block)
{
    clunk_allocator()->free(block);
}

static void adoption_is_refused(void **state)
{
    (void)state;
    unsigned char *mapping = map_fenced(LARGE);
    assert_false(clunk_heap_can_adopt());
    assert_false(clunk_heap_adopt(mapping, LARGE, &(ClunkHeapBlock){mapping, 16}, 1));
}

static void blocks_travel_with_their_mappings(void **state)
{
    (void)state;
    unsigned char *small = calloc(100, 1), *large = calloc(LARGE, 1);
    small[0] = large[0] = 1;
    Job job = start_job();
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)small));
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)large));
    close_job(&job, true);
    upload_job(&job);
    assert_int_equal(read_on_device(&job, small) + read_on_device(&job, large), 2);
    fill_on_device(&job, small, 2, 100);
    fill_on_device(&job, large, 3, LARGE);
    download_job(&job);
    assert_int_equal(small[99], 2);
    assert_int_equal(large[LARGE - 1], 3);
    end_job(&job);
    free(small);
    free(large);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adoption_is_refused),
        cmocka_unit_test(blocks_travel_with_their_mappings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
