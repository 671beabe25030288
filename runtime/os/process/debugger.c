#include "os/process/debugger.h"

#include "os/context.h"
#include "os/small_file.h"

#include <errno.h>
#include <string.h>

void clunk_look_for_debugger(void)
{
    static const char label[] = "\nTracerPid:\t";
    char status[512]; // The line is among the first.
    int program_errno = errno;
    clunk_read_small_file("/proc/self/status", status, sizeof status);
    errno = program_errno;
    const char *line = strstr(status, label);
    clunk_os.has_debugger = line && line[strlen(label)] != '0';
}

bool clunk_has_debugger(void)
{
    return clunk_os.has_debugger;
}
