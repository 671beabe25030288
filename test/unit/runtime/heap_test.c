#include "heap/blocks.h"
#include "heap/heap.h"
#include "job_fixture.h"
#include "os/in_runtime.h"
#include "support/bytes.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ClunkOwner owner_at(uintptr_t address, ClunkRange *block)
{
    clunk_blocks_begin_read();
    ClunkOwner owner = clunk_blocks_find(address, block);
    clunk_blocks_end_read();
    return owner;
}

static void check_and_free(void *block, size_t size)
{
    volatile uintptr_t start = (uintptr_t)block;
    ClunkRange found;
    assert_int_equal(owner_at(start + size - 1, &found), CLUNK_OWNER_PROGRAM);
    assert_int_equal(found.start, start);
    assert_true(clunk_range_size(found) >= size);
    free(block);
    assert_int_equal(owner_at(start, &found), CLUNK_OWNER_NONE);
}

static void every_way_to_allocate_is_recorded(void **state)
{
    (void)state;
    assert_true(clunk_heap_can_adopt());
    check_and_free(malloc(100), 100);
    check_and_free(malloc(100 * LARGE), 100 * LARGE);
    check_and_free(calloc(30, 40), 1200);
    check_and_free(reallocarray(NULL, 30, 40), 1200);
    check_and_free(reallocarray(malloc(1), LARGE, 2), 2 * LARGE);
    check_and_free(aligned_alloc(256, 512), 512);
    check_and_free(memalign(64, 70), 70);
    check_and_free(valloc(5000), 5000);
    void *block = NULL;
    assert_int_equal(posix_memalign(&block, PAGE, 9000), 0);
    check_and_free(block, 9000);
}

static void blocks_from_the_c_library_are_recorded(void **state)
{
    (void)state;
#ifdef __SANITIZE_ADDRESS__ // Its versions of these functions bypass malloc.
    skip();
#endif
    char *text = NULL;
    assert_int_equal(asprintf(&text, "%5000d", 1), 5000);
    check_and_free(strdup(text), 5001);
    check_and_free(text, 5001);
}

static void a_failed_resize_keeps_the_block(void **state)
{
    (void)state;
    volatile size_t impossible = SIZE_MAX / 2 - LARGE;
    void *volatile block = malloc(100);
    for (size_t factor = 1; factor <= 4; factor *= 4)
        assert_null(reallocarray(block, factor, impossible));
    check_and_free(block, 100);
}

static void the_runtime_s_blocks_are_not_the_program_s(void **state)
{
    (void)state;
    clunk_enter_runtime();
    clunk_enter_runtime();
    clunk_leave_runtime();
    void *small = malloc(100), *large = malloc(LARGE);
    clunk_leave_runtime();
    ClunkRange found;
    assert_int_equal(owner_at((uintptr_t)small, &found), CLUNK_OWNER_NONE);
    assert_int_equal(owner_at((uintptr_t)large, &found), CLUNK_OWNER_NONE);
    free(small);
    free(large);
}

static void a_hold_keeps_freed_blocks_readable(void **state)
{
    (void)state;
    const size_t size = 64 * LARGE; // Always a mapping of its own.
    void *freed = malloc(size), *moved = calloc(size, 1);
    volatile uintptr_t in_freed = (uintptr_t)freed + LARGE, in_moved = (uintptr_t)moved + LARGE;
    clunk_blocks_begin_read();
    free(freed);
    void *shrunk = reallocarray(moved, 1, 100);
    assert_true(clunk_bytes_are_readable(in_freed) && clunk_bytes_are_readable(in_moved));
    ClunkRange found;
    assert_int_equal(owner_at(in_freed, &found), CLUNK_OWNER_NONE);
    clunk_blocks_end_read();
#ifndef __SANITIZE_ADDRESS__ // It keeps freed blocks for a while itself.
    assert_false(clunk_bytes_are_readable(in_freed) || clunk_bytes_are_readable(in_moved));
#endif
    check_and_free(shrunk, 100);
}

static void adopted_blocks_are_like_any_other(void **state)
{
    (void)state;
    const size_t size = (size_t)64 << 30;
    unsigned char *mapping = map_fenced(size);
    volatile uintptr_t start = (uintptr_t)mapping;
    const ClunkHeapBlock blocks[] = {{mapping + size - 48, 48}, {mapping, 16}, {mapping + 16, 0}};
    memset(blocks[0].start, 'a', 48);
    assert_true(clunk_heap_adopt(mapping, size, blocks, 3));

    ClunkRange found;
    assert_int_equal(owner_at(start + size - 1, &found), CLUNK_OWNER_TASK);
    assert_int_equal(found.start, start + size - 48);
    assert_int_equal(owner_at(start + PAGE, &found), CLUNK_OWNER_NONE);
    assert_int_equal(malloc_usable_size(blocks[0].start), 48);

    char *grown = reallocarray(blocks[0].start, 1, 1000);
    assert_true(grown && grown[0] == 'a' && grown[47] == 'a');
    check_and_free(grown, 1000);
    free(blocks[1].start);
    assert_int_equal(owner_at(start, &found), CLUNK_OWNER_NONE);

    clunk_blocks_begin_read();
    free(blocks[2].start);
    assert_true(clunk_bytes_are_readable(start));
    clunk_blocks_end_read();
    assert_false(clunk_bytes_are_readable(start));
}

static void a_mapping_without_blocks_is_unmapped_at_once(void **state)
{
    (void)state;
    unsigned char *mapping = map_fenced(LARGE);
    assert_true(clunk_heap_adopt(mapping, LARGE, NULL, 0));
    assert_false(clunk_bytes_are_readable((uintptr_t)mapping));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_allocate_is_recorded),
        cmocka_unit_test(blocks_from_the_c_library_are_recorded),
        cmocka_unit_test(a_failed_resize_keeps_the_block),
        cmocka_unit_test(the_runtime_s_blocks_are_not_the_program_s),
        cmocka_unit_test(a_hold_keeps_freed_blocks_readable),
        cmocka_unit_test(adopted_blocks_are_like_any_other),
        cmocka_unit_test(a_mapping_without_blocks_is_unmapped_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
