#include "exec/source.h"

#include "support/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// `text` stays NULL if there is no such file.
static bool read_edited(const ClunkModule *module, char **text, ClunkError *error)
{
    const char *slash = strrchr(module->clunk_name, '/');
    const char *name = slash ? slash + 1 : module->clunk_name, *dot = strrchr(name, '.');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%.*s.cl", clunk_settings()->kernel_path,
             (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT) {
        clunk_warn("CLUNK_KERNELS: there is no %s; using the embedded kernel", path);
        return true;
    }
    size_t size = 0;
    bool is_read = file && getdelim(text, &size, '\0', file) > 0;
    if (file)
        fclose(file);
    return is_read || clunk_fail(error, "CLUNK_KERNELS: cannot read %s", path);
}

bool clunk_build_module(ClunkDevice *device, const ClunkModule *module, const char *options,
                        cl_program *program, ClunkError *error)
{
    char *edited = NULL;
    bool is_read = !clunk_settings()->kernel_path || read_edited(module, &edited, error);
    const char *source = edited ? edited : module->clunk_kernel;
    bool is_built = is_read && clunk_program_build(device, &source, 1, options, program, error);
    free(edited);
    return is_built;
}
