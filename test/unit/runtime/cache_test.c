#include "device/cache.h"
#include "fixture.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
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

static bool share_a_key(const char *first, const char *second)
{
    ClunkCacheKey keys[2] = {{0}};
    clunk_cache_key_add_code(&keys[0], first);
    clunk_cache_key_add_code(&keys[1], second);
    return keys[0].low == keys[1].low && keys[0].high == keys[1].high;
}

static void only_code_counts_for_a_kernel(void **state)
{
    (void)state;
    assert_true(share_a_key("// One.\n  #line 3 \"a.c\"\nx;\n", "#line 4\nx;\n// Two.\n"));
    assert_false(share_a_key("x;\n", "y;\n"));
    assert_false(share_a_key("// One. \\\nx;\n", "// One.\nx;\n"));
    assert_false(share_a_key("\"\\\n// One.\"\n", "\"\\\n// Two.\"\n"));
    assert_false(share_a_key("/*\n// */ x;\n", "/*\n// */ y;\n"));
    assert_false(share_a_key("// One.\n__LINE__\n", "__LINE__\n"));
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

static void set_age(const char *path, int days)
{
    struct timespec then = {.tv_sec = time(NULL) - days * 86400L};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

// Returns its path.
static ClunkCacheLock store_aged(const char *name, int days)
{
    assert_true(clunk_cache_store("cache", key_of(name, ""), binary, sizeof binary));
    ClunkCacheLock file = clunk_cache_lock_for("cache", key_of(name, ""));
    file.path[strlen(file.path) - strlen(".lock")] = '\0';
    set_age(file.path, days);
    return file;
}

static void store_a_kernel(void)
{
    static const char kernel[1 << 16];
    assert_true(clunk_cache_store("cache", key_of("kernel", ""), kernel, sizeof kernel));
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void entries_unused_for_months_are_dropped(void **state)
{
    (void)state;
    ClunkCacheLock recent = store_aged("recent", 30), used = store_aged("used", 0),
                   old = store_aged("old", 200);
    set_age(used.path, 200);
    assert_true(is_found("cache", key_of("used", "")));
    store_a_kernel();
    assert_true(exists(recent.path) && exists(used.path));
    assert_false(exists(old.path));
}

static void a_full_cache_drops_what_was_used_longest_ago(void **state)
{
    (void)state;
    ClunkCacheLock files[] = {store_aged("a", 0), store_aged("b", 0), store_aged("c", 0)};
    const int days[] = {2, 3, 1};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(truncate(files[i].path, 100 << 20), 0);
        set_age(files[i].path, days[i]);
    }
    store_a_kernel();
    assert_true(exists(files[0].path) && exists(files[2].path));
    assert_false(exists(files[1].path));
}

static void eviction_takes_only_what_the_cache_has_left(void **state)
{
    (void)state;
    static const char *const foreign[] = {"cache/notes", "cache/0123456789abcdef0123456789abcdef",
                                          "cache/0123456789abcdef0123456789abcdef.1",
                                          "cache/0123456789abcdef0123456789abcdef.lock"};
    const char *draft = "cache/00000000000000000000000000000000.77", *copy = "cache/backup";
    assert_int_equal(rename(store_aged("draft", 200).path, draft), 0);
    assert_int_equal(rename(store_aged("copy", 200).path, copy), 0);
    for (int i = 0; i < 4; i++) {
        int file = creat(foreign[i], 0600);
        assert_int_equal(write(file, binary, sizeof binary), sizeof binary);
        close(file);
        set_age(foreign[i], 200);
    }
    ClunkCacheLock held = clunk_cache_lock_for("cache", key_of("held", "")),
                   abandoned = clunk_cache_lock_for("cache", key_of("abandoned", ""));
    int holder = clunk_cache_lock(&held);
    close(clunk_cache_lock(&abandoned));
    set_age(held.path, 200);
    set_age(abandoned.path, 200);
    store_a_kernel();
    for (int i = 0; i < 4; i++)
        assert_true(exists(foreign[i]));
    assert_true(exists(copy) && clunk_cache_is_locked(&held));
    assert_false(exists(draft) || exists(abandoned.path));
    clunk_cache_unlock(&held, holder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_entry_is_found_by_its_key_alone),
        SCRATCH_TEST(only_code_counts_for_a_kernel),
        SCRATCH_TEST(any_damage_is_noticed_and_repaired),
        SCRATCH_TEST(a_directory_that_others_can_write_to_is_refused),
        SCRATCH_TEST(an_impossible_directory_is_only_a_miss),
        SCRATCH_TEST(a_read_only_directory_is_still_read),
        SCRATCH_TEST(a_full_disk_leaves_nothing_behind),
        SCRATCH_TEST(entries_unused_for_months_are_dropped),
        SCRATCH_TEST(a_full_cache_drops_what_was_used_longest_ago),
        SCRATCH_TEST(eviction_takes_only_what_the_cache_has_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
