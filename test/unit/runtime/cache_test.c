#include "device/cache.h"
#include "fixture.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char binary[] = "the bytes of a kernel";

static ClunkCacheKey key_of(const char *first, const char *second)
{
    ClunkCacheKey key = {0};
    clunk_cache_key_add(&key, first);
    clunk_cache_key_add(&key, second);
    return key;
}

static void store(const char *directory)
{
    clunk_cache_store(directory, key_of("ab", "c"), binary, sizeof binary);
}

static bool is_found(const char *directory, ClunkCacheKey key)
{
    size_t size;
    unsigned char *bytes = clunk_cache_load(directory, key, &size);
    if (!bytes)
        return false;
    assert_int_equal(size, sizeof binary);
    assert_memory_equal(bytes, binary, size);
    free(bytes);
    return true;
}

static bool is_stored(const char *directory)
{
    return is_found(directory, key_of("ab", "c"));
}

static void an_entry_is_found_by_its_key_alone(void **state)
{
    (void)state;
    assert_false(is_stored("deep/cache"));
    store("deep/cache");
    assert_true(is_stored("deep/cache"));
    assert_false(is_found("deep/cache", key_of("a", "bc")));
    assert_false(is_found("deep/cache", key_of("c", "ab")));
    struct stat status;
    assert_int_equal(stat("deep/cache", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
}

static void find_only_entry(char *path, size_t size)
{
    glob_t found;
    assert_int_equal(glob("cache/*", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    snprintf(path, size, "%s", found.gl_pathv[0]);
    globfree(&found);
}

static void any_damage_is_noticed_and_repaired(void **state)
{
    (void)state;
    store("cache");
    char path[128];
    find_only_entry(path, sizeof path);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    for (off_t place = 0; place < status.st_size; place++) {
        FILE *file = fopen(path, "r+");
        if (!file)
            abort();
        unsigned char byte = 0;
        assert_int_equal(pread(fileno(file), &byte, 1, place), 1);
        byte ^= 1;
        assert_int_equal(pwrite(fileno(file), &byte, 1, place), 1);
        assert_false(is_stored("cache"));
        assert_int_equal(ftruncate(fileno(file), place), 0);
        assert_false(is_stored("cache"));
        fclose(file);
        store("cache");
        assert_true(is_stored("cache"));
    }
}

static void check_that_the_cache_is_refused(void)
{
    assert_false(is_stored("cache"));
}

static void a_directory_that_others_can_write_to_is_refused(void **state)
{
    (void)state;
    store("cache");
    assert_int_equal(chmod("cache", 0777), 0);
    assert_int_equal(run_in_child(check_that_the_cache_is_refused), 0);
    assert_contains(read_file("stderr"), "another user can write");
}

static void an_impossible_directory_is_only_a_miss(void **state)
{
    (void)state;
    assert_int_equal(close(creat("file", 0600)), 0);
    store("file/cache");
    assert_false(is_stored("file/cache"));
}

static void use_a_read_only_cache(void)
{
    // Permissions bind root only once it has given up its capabilities.
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    assert_int_equal(syscall(SYS_capset, &header, none), 0);
    clunk_cache_store("cache", key_of("c", "ab"), binary, sizeof binary);
    assert_false(is_found("cache", key_of("c", "ab")));
    assert_true(is_stored("cache"));
}

static void a_read_only_directory_is_still_read(void **state)
{
    (void)state;
    store("cache");
    assert_int_equal(chmod("cache", 0500), 0);
    int status = run_in_child(use_a_read_only_cache);
    assert_int_equal(chmod("cache", 0700), 0);
    assert_int_equal(status, 0);
}

static void store_on_a_full_disk(void)
{
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, 8}), 0);
    store("cache");
}

static void a_full_disk_leaves_nothing_behind(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(store_on_a_full_disk), 0);
    assert_false(is_stored("cache"));
    assert_int_equal(rmdir("cache"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_entry_is_found_by_its_key_alone),
        SCRATCH_TEST(any_damage_is_noticed_and_repaired),
        SCRATCH_TEST(a_directory_that_others_can_write_to_is_refused),
        SCRATCH_TEST(an_impossible_directory_is_only_a_miss),
        SCRATCH_TEST(a_read_only_directory_is_still_read),
        SCRATCH_TEST(a_full_disk_leaves_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
