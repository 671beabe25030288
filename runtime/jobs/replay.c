#include "jobs/replay.h"

#include "jobs/message.h"
#include "library/requests.h"
#include "support/numbers.h"
#include "support/range.h"

#include <errno.h>
#include <stdlib.h>

// Declared by <assert.h> only without NDEBUG.
_Noreturn void fail_assertion(const char *expression, const char *file, unsigned line,
                              const char *function) __asm__("__assert_fail");

// A few requests may be scattered over a large pool, so it is copied to its window in slices.
enum { SLICE_BYTES = 1 << 18 };

typedef struct {
    const ClunkRun *run;
    bool *has_slice;
    int program_errno;
    ClunkError *error;
} Replay;

static bool fetch(Replay *replay, const void *start, size_t size)
{
    const ClunkRun *run = replay->run;
    char *window = run->buffers->window;
    size_t offset = (size_t)((const char *)start - window);
    for (size_t at = offset - offset % SLICE_BYTES; at < offset + size; at += SLICE_BYTES) {
        if (run->device->shares_memory || replay->has_slice[at / SLICE_BYTES])
            continue;
        if (!clunk_buffer_read(run->device, &run->buffers->memory, run->pool_offset + at,
                               clunk_smaller(run->pool_bytes - at, SLICE_BYTES), window + at,
                               replay->error))
            return false;
        replay->has_slice[at / SLICE_BYTES] = true;
    }
    return true;
}

static ClunkRequest *request_at(const Replay *replay, ClunkWord block)
{
    return clunk_pointer(replay->run->launch.pool_host + (size_t)block * CLUNK_UNIT_BYTES);
}

// Fetches the requests and links each to the one after it.
static bool reverse_requests(Replay *replay, ClunkWord *first)
{
    for (ClunkWord block = replay->run->status.last_request; block;) {
        ClunkRequest *request = request_at(replay, block);
        if (!fetch(replay, request, sizeof *request))
            return false;
        ClunkWord earlier = request->link;
        request->link = *first;
        *first = block;
        block = earlier;
    }
    return true;
}

static bool print(Replay *replay, const ClunkRequest *request)
{
    const ClunkLong *arguments = request->arguments;
    FILE *stream = arguments[0] == CLUNK_STANDARD_OUTPUT ? stdout : clunk_pointer(arguments[0]);
    const char *bytes = clunk_pointer(arguments[1]);
    if (arguments[2] && !fetch(replay, bytes, arguments[2]))
        return false;
    switch (request->kind) {
    case CLUNK_REQUEST_PUT:
        fputc((int)arguments[1], stream);
        break;
    case CLUNK_REQUEST_WRITE:
        fwrite(bytes, 1, arguments[2], stream);
        break;
    case CLUNK_REQUEST_PRINT:
        clunk_print_message(stream, bytes);
        break;
    case CLUNK_REQUEST_FLUSH:
        fflush(stream);
        break;
    default:
        errno = replay->program_errno;
        perror(bytes);
    }
    return true;
}

bool clunk_replay(const ClunkRun *run, int program_errno, ClunkRequest *ending, ClunkError *error)
{
    *ending = run->ending;
    if (!run->status.last_request)
        return true;
    Replay replay = {run, calloc(run->pool_bytes / SLICE_BYTES + 1, sizeof(bool)), program_errno,
                     error};
    if (!replay.has_slice)
        return clunk_fail(error, "out of memory");
    ClunkWord block = 0;
    bool is_sound = reverse_requests(&replay, &block);
    while (is_sound && block) {
        const ClunkRequest *request = request_at(&replay, block);
        if (request->kind >= CLUNK_REQUEST_EXIT) {
            *ending = *request;
            break;
        }
        if (request->kind == CLUNK_REQUEST_FREE)
            free(clunk_pointer(request->arguments[0]));
        else
            is_sound = print(&replay, request);
        block = request->link;
    }
    free(replay.has_slice);
    return is_sound;
}

void clunk_end_program(const ClunkRequest *ending)
{
    const ClunkLong *arguments = ending->arguments;
    switch (ending->kind) {
    case CLUNK_REQUEST_EXIT:
        exit((int)arguments[0]);
    case CLUNK_REQUEST_EXIT_AT_ONCE:
        _Exit((int)arguments[0]);
    case CLUNK_REQUEST_FAIL_ASSERTION:
        fail_assertion(clunk_pointer(arguments[0]), clunk_pointer(arguments[1]),
                       (unsigned)arguments[2], clunk_pointer(arguments[3]));
    default:
        abort();
    }
}
