#include "builder/launch.h"

#include "support/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Every program carries the builder, so it needs no other file wherever it is copied.
__asm__(".pushsection .rodata\n"
        ".globl clunk_builder_start, clunk_builder_end\n"
        ".hidden clunk_builder_start, clunk_builder_end\n"
        "clunk_builder_start: .incbin \"" CLUNK_BUILDER_FILE "\"\n"
        "clunk_builder_end:\n"
        ".popsection");
extern const char clunk_builder_start[] __attribute__((visibility("hidden"))),
    clunk_builder_end[] __attribute__((visibility("hidden")));

static bool add_setting(char ***end, const char *name, const char *value)
{
    return !value || asprintf((*end)++, "CLUNK_%s=%s", name, value) >= 0;
}

static bool add_settings(char **end)
{
    const ClunkSettings *settings = clunk_settings();
    char limit[32];
    snprintf(limit, sizeof limit, "%zu", settings->max_memory);
    return add_setting(&end, "CANDIDATE", settings->candidate) &&
           add_setting(&end, "KERNELS", settings->kernel_path) &&
           add_setting(&end, "MAX_MEMORY", settings->max_memory ? limit : NULL) &&
           add_setting(&end, "MEMORY", settings->copy_memory ? "copy" : NULL) &&
           add_setting(&end, "TUNE", settings->tuning);
}

char **clunk_builder_environment(void)
{
    enum { MAX_SETTINGS = 5 };
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = (char **)calloc(count + MAX_SETTINGS + 1, sizeof *copy), **end = copy;
    bool is_whole = copy != NULL;
    for (size_t i = 0; is_whole && i < count; i++)
        if (strncmp(environ[i], "CLUNK_", strlen("CLUNK_")) != 0)
            is_whole = (*end++ = strdup(environ[i])) != NULL;
    if (is_whole && add_settings(end))
        return copy;
    while (end != copy)
        free(*--end);
    free((void *)copy);
    return NULL;
}

static struct iovec text_part(const char *text)
{
    return (struct iovec){(void *)text, strlen(text) + 1};
}

ClunkDetachment clunk_launch_builder(const ClunkBuildRequest *request, const ClunkForm *forms,
                                     char *const *environment, atomic_bool *has_begun)
{
    const struct iovec input[] = {{(void *)request, sizeof *request},
                                  {(void *)forms, request->form_count * sizeof *forms},
                                  text_part(request->module.clunk_name),
                                  text_part(request->module.clunk_kernel)};
    ClunkCacheLock lock = clunk_ledger_lock(&request->ledger, forms[0]);
    size_t size = (uintptr_t)clunk_builder_end - (uintptr_t)clunk_builder_start;
    return clunk_start_detached(&(ClunkDetached){.name = "clunk-builder",
                                                 .executable = {(void *)clunk_builder_start, size},
                                                 .input = input,
                                                 .input_count = sizeof input / sizeof *input,
                                                 .environment = environment,
                                                 .lock_path = lock.path,
                                                 .has_begun = has_begun});
}
