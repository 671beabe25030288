#include "device/catalog.h"
#include "fixture.h"

#include <clunk/runtime.h>

static ClunkCandidate candidates[] = {
    {.device = {.name = "pthread-skylake", .is_cpu = true, .compute_units = 200},
     .platform_name = "Portable Computing Language"},
    {.device = {.name = "Iris Xe", .has_subnormals = true, .compute_units = 160},
     .is_gpu = true,
     .is_integrated = true},
    {.device = {.name = "Old", .compute_units = 999}, .is_gpu = true, .obstacle = "it is old"},
    {.device = {.name = "GeForce RTX 3050", .has_doubles = true, .compute_units = 20},
     .is_gpu = true},
    {.device = {.name = "GeForce RTX 4090", .compute_units = 128}, .is_gpu = true},
};
static const ClunkCatalog catalog = {candidates, .count = sizeof candidates / sizeof *candidates};

static ptrdiff_t choice(const char *wanted)
{
    const ClunkCandidate *chosen = clunk_catalog_choose(&catalog, wanted);
    return chosen ? chosen - candidates : -1;
}

static void the_best_is_the_largest_usable_discrete_gpu(void **state)
{
    (void)state;
    assert_int_equal(choice(NULL), 4);
    assert_int_equal(choice("GPU"), 4);
}

static void a_device_is_named_by_type_index_or_name(void **state)
{
    (void)state;
    assert_int_equal(choice("cpu"), 0);
    assert_int_equal(choice("1"), 1);
    assert_int_equal(choice("iris"), 1);
    assert_int_equal(choice("3050"), 3);
    assert_int_equal(choice("geforce"), 4);
    assert_int_equal(choice("portable"), 0);
}

static void missing_and_unusable_devices_are_not_chosen(void **state)
{
    (void)state;
    assert_int_equal(choice("2"), -1);
    assert_int_equal(choice("5"), -1);
    assert_int_equal(choice("radeon"), -1);
}

static ptrdiff_t choice_for(unsigned needs, const char *wanted)
{
    ClunkCatalog needy = catalog;
    needy.needs = needs;
    return clunk_catalog_choose(&needy, wanted) - candidates;
}

static void a_device_with_what_the_program_needs_comes_first(void **state)
{
    (void)state;
    assert_int_equal(choice_for(CLUNK_NEEDS_DOUBLES, "gpu"), 3);
    assert_int_equal(choice_for(CLUNK_NEEDS_FLOATS, "gpu"), 1);
    assert_int_equal(choice_for(CLUNK_NEEDS_LONG_ATOMICS, "gpu"), 4);
    assert_int_equal(choice_for(CLUNK_NEEDS_DOUBLES, "4090"), 4);
}

static ptrdiff_t choice_of_rank(unsigned local_rank, const char *wanted)
{
    ClunkCatalog shared = catalog;
    shared.local_rank = local_rank;
    return clunk_catalog_choose(&shared, wanted) - candidates;
}

static void ranks_take_the_discrete_gpus_in_turn(void **state)
{
    (void)state;
    assert_int_equal(choice_of_rank(1, "gpu"), 3);
    assert_int_equal(choice_of_rank(2, "gpu"), 4);
    assert_int_equal(choice_of_rank(3, "geforce"), 3);
    assert_int_equal(choice_of_rank(1, "4"), 4);
    assert_int_equal(choice_of_rank(1, "cpu"), 0);
}

static void the_list_marks_the_default_and_the_unusable(void **state)
{
    (void)state;
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    clunk_catalog_print(&catalog, "", out);
    fclose(out);
    assert_contains(text, "0: pthread-skylake (cpu, 200 compute units,");
    assert_contains(text, "[unusable: it is old]\n3: ");
    assert_contains(
        text, "3050 (gpu, 20 compute units, 0 MiB, ) [no subnormal floats] [no 64-bit atomics]\n");
    assert_contains(text, "128 compute units, 0 MiB, ) [no subnormal floats] [no doubles] [no "
                          "64-bit atomics] [default]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_is_the_largest_usable_discrete_gpu),
        cmocka_unit_test(a_device_is_named_by_type_index_or_name),
        cmocka_unit_test(missing_and_unusable_devices_are_not_chosen),
        cmocka_unit_test(a_device_with_what_the_program_needs_comes_first),
        cmocka_unit_test(ranks_take_the_discrete_gpus_in_turn),
        cmocka_unit_test(the_list_marks_the_default_and_the_unusable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
