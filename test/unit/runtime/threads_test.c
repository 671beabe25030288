// The first case needs a program that has started no thread yet.
#include "job_fixture.h"
#include "os/in_runtime.h"
#include "os/interpose/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <threads.h>

static void *note_side(void *is_in_runtime)
{
    *(bool *)is_in_runtime = clunk_thread_is_in_runtime();
    return NULL;
}

static int return_side(void *unused)
{
    (void)unused;
    return clunk_thread_is_in_runtime();
}

static void run_in_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, routine, argument), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static void assert_new_threads_are_in_runtime(bool expected)
{
    bool posix_side = !expected;
    run_in_thread(note_side, &posix_side);
    assert_int_equal(posix_side, expected);
    thrd_t thread;
    int standard_side = !expected;
    assert_int_equal(thrd_create(&thread, return_side, NULL), thrd_success);
    assert_int_equal(thrd_join(thread, &standard_side), thrd_success);
    assert_int_equal(standard_side, expected);
}

static void threads_belong_to_whoever_starts_them(void **state)
{
    (void)state;
    clunk_enter_runtime();
    assert_new_threads_are_in_runtime(true);
    clunk_leave_runtime();
    assert_false(clunk_program_has_threads());
    assert_new_threads_are_in_runtime(false);
    assert_true(clunk_program_has_threads());
}

static void *write_last_byte(void *block)
{
    ((unsigned char *)block)[LARGE - 1] = 2;
    return NULL;
}

static void another_thread_s_half_of_an_array_survives(void **state)
{
    (void)state;
    unsigned char *block = calloc(LARGE, 1);
    Job job = start_job();
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)block));
    close_job(&job, false);
    upload_job(&job);
    run_in_thread(write_last_byte, block);
    fill_on_device(&job, block, 1, LARGE - 1);
    download_job(&job);
    assert_memory_equal(block + LARGE - 2, "\1\2", 2);
    end_job(&job);
    free(block);
}

static void *measure_stack_image(void *size)
{
    const char *frame = __builtin_frame_address(0);
    Job job = start_job();
    clunk_image_add_pointer(job.image, (uintptr_t)frame);
    close_job(&job, false);
    *(size_t *)size = job_has(&job, frame, 1) ? job_size(&job) : 0;
    end_job(&job);
    return NULL;
}

static void each_thread_has_its_own_stack(void **state)
{
    (void)state;
    size_t size = 0;
    run_in_thread(measure_stack_image, &size);
    assert_in_range(size, 1, LARGE);
}

enum { SLOTS = 8 };
static atomic_bool should_stop;

// The large blocks are mappings, so that reading one after its end would crash.
static void *churn(void *array)
{
    void *_Atomic *slots = array;
    for (size_t turn = 0; !should_stop; turn++) {
        size_t slot = turn % SLOTS, size = slot == 0 ? 33 * LARGE : 16 + turn % 5000;
        if (turn % 3 == 0) {
            free(slots[slot]);
            slots[slot] = NULL;
        }
        slots[slot] = reallocarray(slots[slot], 1, size);
    }
    for (size_t i = 0; i < SLOTS; i++)
        free(slots[i]);
    return NULL;
}

static void blocks_may_be_freed_while_they_are_read(void **state)
{
    (void)state;
    void **root = calloc(SLOTS + 1, sizeof *root);
    unsigned char *result = (unsigned char *)&root[SLOTS];
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, churn, root), 0);
    for (unsigned char turn = 1; turn <= 30; turn++) {
        Job job = start_job();
        assert_true(clunk_image_add_pointer(job.image, (uintptr_t)root));
        close_job(&job, true);
        upload_job(&job);
        fill_on_device(&job, result, turn, 1);
        download_job(&job);
        assert_int_equal(*result, turn);
        end_job(&job);
    }
    should_stop = true;
    assert_int_equal(pthread_join(thread, NULL), 0);
    free(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_belong_to_whoever_starts_them),
        cmocka_unit_test(another_thread_s_half_of_an_array_survives),
        cmocka_unit_test(each_thread_has_its_own_stack),
        cmocka_unit_test(blocks_may_be_freed_while_they_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
