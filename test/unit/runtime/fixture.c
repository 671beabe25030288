#include "fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int enter_scratch_folder(void **state)
{
    static const char *const variables[] = {"CLUNK_DEVICE", "CLUNK_MEMORY", "CLUNK_MAX_MEMORY",
                                            "CLUNK_STATS",  "CLUNK_TRACE",  "CLUNK_CACHE",
                                            "CLUNK_TUNE",   "CLUNK_MOVE",   "CLUNK_CANDIDATE"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        unsetenv(variables[i]);
    char *folder = strdup("/tmp/clunk-test-XXXXXX");
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

int leave_scratch_folder(void **state)
{
    int status = chdir("/") || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return status;
}

int run_in_child(void (*body)(void))
{
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        assert_non_null(freopen("stderr", "w", stderr));
        body();
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

const char *read_file(const char *path)
{
    static char text[1 << 16];
    size_t size = 0;
    FILE *file = fopen(path, "r");
    if (file) {
        size = fread(text, 1, sizeof text - 1, file);
        fclose(file);
    } else {
        fail_msg("cannot read %s", path);
    }
    text[size] = '\0';
    return text;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is missing from \"%s\"", part, text);
}
