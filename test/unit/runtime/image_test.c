// What an image takes in, and where it puts it. No device is needed.
#include "heap/heap.h"
#include "job_fixture.h"
#include "os/in_runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct Node {
    struct Node *next;
} Node;

static Job job_from_pointer(const void *pointer, bool follow_pointers)
{
    Job job = start_job();
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)pointer));
    close_job(&job, follow_pointers);
    return job;
}

// The word has a region of its own.
static Job job_from_word(const void *word)
{
    static const void **cell;
    if (!cell)
        cell = (const void **)map_fenced(3 * PAGE) + PAGE / sizeof *cell + 1;
    *cell = word;
    Job job = start_job();
    clunk_image_add_range(job.image, (const void *)cell, sizeof *cell);
    close_job(&job, true);
    return job;
}

static void an_interior_pointer_brings_in_its_block_alone(void **state)
{
    (void)state;
    char *block = calloc(LARGE, 1), *other = calloc(LARGE, 1);
    Job job = job_from_pointer(block + LARGE / 2, true);
    assert_true(job_has(&job, block, LARGE));
    assert_true(job_size(&job) < LARGE + 2 * PAGE);
    assert_false(job_has(&job, other + PAGE, 1));
    end_job(&job);
    free(block);
    free(other);
}

static void a_long_cycle_is_followed_into_few_regions(void **state)
{
    (void)state;
    enum { COUNT = 200000 };
    Node *first = calloc(1, sizeof *first), *last = first;
    for (int i = 1; i < COUNT; i++)
        last = last->next = calloc(1, sizeof *last);
    last->next = first;

    Job job = job_from_pointer(first, false);
    assert_false(job_has(&job, last, sizeof *last));
    close_job(&job, true);
    assert_true(job.layout.count < 100);
    Node *node = first;
    for (int i = 0; i < COUNT; i++) {
        Node *next = node->next;
        assert_true(job_has(&job, node, sizeof *node));
        free(node);
        node = next;
    }
    end_job(&job);
}

static void regions_are_ordered_and_aligned(void **state)
{
    (void)state;
    unsigned char *memory = map_fenced(LARGE);
    Job job = start_job();
    for (size_t i = 20; i-- > 0;)
        clunk_image_add_range(job.image, memory + i * 9001, 1 + i * 37);
    close_job(&job, false);
    assert_int_equal(job.layout.count, 20);
    size_t free_from = FIRST_OFFSET;
    for (size_t i = 0; i < 20; i++) {
        ClunkPlacedRegion region = job.layout.items[i];
        assert_int_equal(region.host.start, (uintptr_t)memory + i * 9001);
        assert_int_equal(clunk_range_size(region.host), 1 + i * 37);
        assert_int_equal(region.offset % 256, region.host.start % 256);
        assert_true(region.offset >= free_from);
        free_from = region.offset + clunk_range_size(region.host);
        assert_int_equal(clunk_layout_offset(&job.layout, region.host.end), free_from);
        assert_int_equal(clunk_layout_offset(&job.layout, region.host.end + 1), 0);
        assert_int_equal(clunk_layout_near(&job.layout, region.host.start - 1000),
                         clunk_region_bit(i));
        assert_int_equal(clunk_layout_near(&job.layout, region.host.end + 1000),
                         clunk_region_bit(i));
    }
    assert_true(job.layout.end >= free_from);
    end_job(&job);
}

static void gaps_are_not_scanned(void **state)
{
    (void)state;
    void **words = (void **)map_fenced(LARGE);
    char *block = words[1] = calloc(LARGE, 1);
    Job job = start_job();
    clunk_image_add_range(job.image, &words[0], sizeof *words);
    clunk_image_add_range(job.image, &words[2], sizeof *words);
    close_job(&job, true);
    assert_int_equal(job.layout.count, 1);
    assert_false(job_has(&job, block, 1));
    end_job(&job);
    free(block);
}

static struct {
    char unregistered[3 * PAGE], first[LARGE], second[LARGE];
} statics;

static void statics_are_cut_at_registered_objects(void **state)
{
    (void)state;
    clunk_register_object(&registry, statics.second, LARGE);
    clunk_register_object(&registry, statics.first, LARGE);
    clunk_register_object(&registry, statics.first, LARGE);

    Job job = job_from_word(statics.first + 1);
    assert_true(job_has(&job, statics.first, LARGE));
    assert_true(job_size(&job) < LARGE + PAGE);
    end_job(&job);

    job = job_from_word(statics.second);
    assert_true(job_has(&job, statics.first, LARGE) && job_has(&job, statics.second, LARGE));
    end_job(&job);

    job = job_from_pointer(statics.unregistered + 1, false);
    assert_true(job_has(&job, statics.unregistered, sizeof statics.unregistered));
    assert_false(job_has(&job, statics.first, LARGE));
    end_job(&job);
}

static void a_pointer_between_two_regions_has_an_entry_for_both(void **state)
{
    (void)state;
    Job job = start_job();
    clunk_image_add_range(job.image, statics.first, LARGE);
    clunk_image_add_range(job.image, statics.second, LARGE);
    close_job(&job, false);
    ClunkRegion table[4];
    assert_int_equal(clunk_layout_tabulate(&job.layout, table), 3);
    assert_int_equal(table[1].key, (uintptr_t)statics.second);
    assert_int_equal(table[1].host, (uintptr_t)statics.first);
    assert_int_equal(table[1].size, 2 * LARGE);
    assert_int_equal(table[1].bits, clunk_layout_near(&job.layout, (uintptr_t)statics.second));
    assert_int_equal(table[2].key, (uintptr_t)statics.second + 1);
    assert_int_equal(table[2].offset, table[1].offset + LARGE);
    end_job(&job);
}

static void a_pointer_to_a_header_brings_in_its_block(void **state)
{
    (void)state;
    // The first block is mapped by itself, and the last follows another.
    enum { MAPPED = 64 * LARGE, MEDIUM = 20 * PAGE };
    char *blocks[] = {malloc(MAPPED), malloc(MEDIUM), malloc(MEDIUM)};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        for (size_t distance = 1; distance <= sizeof(double); distance *= 2) {
            Job job = job_from_word(clunk_pointer((uintptr_t)blocks[i] - distance));
            assert_true(job_has(&job, blocks[i], MEDIUM));
            end_job(&job);
        }
    }
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
}

static void misses_start_a_search_for_packed_and_tagged_pointers(void **state)
{
    (void)state;
    char *blocks[] = {calloc(LARGE, 1), calloc(LARGE, 1), calloc(LARGE, 1)},
         *holder = calloc(16, 1);
    uintptr_t tagged = (uintptr_t)blocks[2] | UINT64_C(0xbeef) << 48;
    memcpy(holder + 3, &tagged, sizeof tagged);
    Job job = job_from_pointer(holder, true);
    for (int i = 0; i < 2; i++) {
        assert_false(job_has(&job, blocks[2], 1));
        assert_true(clunk_image_add_missing(job.image, (uintptr_t)blocks[i]));
        close_job(&job, true);
    }
    assert_true(job_has(&job, blocks[2], LARGE));
    end_job(&job);
    for (int i = 0; i < 3; i++)
        free(blocks[i]);
    free(holder);
}

static void literals_are_data_and_libraries_need_a_real_pointer(void **state)
{
    (void)state;
    const char *literal = "a literal", *foreign = strerrordesc_np(1);
    Job job = job_from_word(literal);
    assert_true(job_has(&job, literal, strlen(literal) + 1));
    end_job(&job);

    job = job_from_word(foreign);
    assert_int_equal(job.layout.count, 1);
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)foreign));
    close_job(&job, true);
    assert_true(job_has(&job, foreign, strlen(foreign) + 1));
    end_job(&job);
}

static void the_stack_reaches_from_the_floor_to_the_environment(void **state)
{
    (void)state;
    const char *frame = __builtin_frame_address(0);
    Job job = start_job();
    assert_false(clunk_image_add_pointer(job.image, (uintptr_t)frame - 2 * PAGE));
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)frame));
    close_job(&job, false);
    assert_true(job_has(&job, frame, (size_t)(strchr(environ[0], '\0') + 1 - frame)));
    assert_false(job_has(&job, frame - 2 * PAGE, 1));
    end_job(&job);
}

static void thread_local_data_is_found(void **state)
{
    (void)state;
    static _Thread_local int values[100];
    Job job = job_from_pointer(values, false);
    assert_true(job_has(&job, values, sizeof values));
    end_job(&job);
}

static void a_mapping_needs_a_real_pointer(void **state)
{
    (void)state;
    unsigned char *memory = map_fenced(LARGE);
    assert_int_equal(mprotect(memory + LARGE / 2, LARGE / 2, PROT_READ), 0);
    char *block = ((void **)memory)[9] = calloc(1, 100);
    Job job = job_from_word(memory + 1);
    assert_int_equal(job.layout.count, 1);
    assert_false(clunk_image_add_pointer(job.image, (uintptr_t)memory - 1));
    assert_false(clunk_image_add_pointer(job.image, 0));
    assert_true(clunk_image_add_pointer(job.image, (uintptr_t)memory + LARGE - 1));
    close_job(&job, true);
    assert_true(job_has(&job, memory, LARGE));
    assert_true(job_has(&job, block, 100));
    end_job(&job);
    free(block);
}

static void map_file(unsigned char *place, size_t size, size_t file_size)
{
    int file = memfd_create("file", 0);
    assert_int_equal(ftruncate(file, (off_t)file_size), 0);
    assert_ptr_equal(mmap(place, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0), place);
    close(file);
}

static void a_mapping_ends_with_its_file(void **state)
{
    (void)state;
    unsigned char *memory = map_fenced(16 * LARGE);
    map_file(memory, 16 * LARGE, LARGE - 10);
    Job job = job_from_pointer(memory, true);
    assert_int_equal(job.layout.count, 1);
    assert_int_equal(clunk_range_size(job.layout.items[0].host), LARGE);
    end_job(&job);
}

static void a_mapping_leaves_out_the_blocks_beside_it(void **state)
{
    (void)state;
    const size_t size = 64 * LARGE;
    clunk_enter_runtime();
    char *above = malloc(size);
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *below = malloc(size);
    clunk_leave_runtime();
    Job job = job_from_pointer(mapping, false);
    assert_true(job_has(&job, mapping, size));
    assert_false(job_has(&job, above + PAGE, 1) || job_has(&job, below + PAGE, 1));
    end_job(&job);
    free(above);
    free(below);
    munmap(mapping, size);
}

static void only_the_blocks_of_an_adopted_mapping_count(void **state)
{
    (void)state;
    unsigned char *mapping = map_fenced(LARGE);
    const ClunkHeapBlock blocks[] = {{mapping, 3 * PAGE + 16}, {mapping + 3 * PAGE + 16, 3 * PAGE}};
    assert_true(clunk_heap_adopt(mapping, LARGE, blocks, 2));
    Job job = job_from_word(blocks[1].start);
    assert_false(clunk_image_add_pointer(job.image, (uintptr_t)mapping + LARGE / 2));
    assert_true(job_has(&job, mapping, 6 * PAGE + 16));
    assert_false(job_has(&job, mapping, 6 * PAGE + 17));
    end_job(&job);
    free(blocks[0].start);
    free(blocks[1].start);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interior_pointer_brings_in_its_block_alone),
        cmocka_unit_test(a_long_cycle_is_followed_into_few_regions),
        cmocka_unit_test(regions_are_ordered_and_aligned),
        cmocka_unit_test(gaps_are_not_scanned),
        cmocka_unit_test(statics_are_cut_at_registered_objects),
        cmocka_unit_test(a_pointer_between_two_regions_has_an_entry_for_both),
        cmocka_unit_test(a_pointer_to_a_header_brings_in_its_block),
        cmocka_unit_test(misses_start_a_search_for_packed_and_tagged_pointers),
        cmocka_unit_test(literals_are_data_and_libraries_need_a_real_pointer),
        cmocka_unit_test(the_stack_reaches_from_the_floor_to_the_environment),
        cmocka_unit_test(thread_local_data_is_found),
        cmocka_unit_test(a_mapping_needs_a_real_pointer),
        cmocka_unit_test(a_mapping_ends_with_its_file),
        cmocka_unit_test(a_mapping_leaves_out_the_blocks_beside_it),
        cmocka_unit_test(only_the_blocks_of_an_adopted_mapping_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
