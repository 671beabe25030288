#include "support/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

// Sanitizers replace memcpy, so this is a loop, and volatile keeps it from becoming a call.
CLUNK_UNCHECKED void clunk_bytes_copy(void *to, ClunkRange from)
{
    typedef unsigned char Vector __attribute__((vector_size(16), may_alias, aligned(1)));
    unsigned char *target = to;
    const volatile unsigned char *source = clunk_pointer(from.start);
    size_t size = clunk_range_size(from), done = 0;
    for (; size - done >= sizeof(Vector); done += sizeof(Vector))
        *(Vector *)(target + done) = *(const volatile Vector *)(source + done);
    for (; done < size; done++)
        target[done] = source[done];
}

CLUNK_UNCHECKED static bool word_differs(const unsigned char *copy, ClunkRange from, size_t offset)
{
    return *(const volatile ClunkAnyWord *)clunk_pointer(from.start + offset) !=
           *(const ClunkAnyWord *)(copy + offset);
}

CLUNK_UNCHECKED ClunkRange clunk_bytes_compare(const unsigned char *copy, ClunkRange from)
{
    const size_t word = sizeof(ClunkAnyWord);
    const volatile unsigned char *source = clunk_pointer(from.start);
    size_t start = 0, end = clunk_range_size(from);
    while (end - start >= word && !word_differs(copy, from, start))
        start += word;
    while (end - start >= word && !word_differs(copy, from, end - word))
        end -= word;
    while (start < end && source[start] == copy[start])
        start++;
    return (ClunkRange){start, end};
}

// The kernel reports a bad address where a load would crash. Returns how many bytes came before the
// first such address, or -1 if the kernel refuses.
static ssize_t read_through_kernel(void *to, ClunkRange from)
{
    size_t size = clunk_range_size(from);
    struct iovec local = {to, size}, remote = {clunk_pointer(from.start), size};
    ssize_t count = process_vm_readv(gettid(), &local, 1, &remote, 1, 0);
    if (count >= 0 || errno == EFAULT)
        return count < 0 ? 0 : count;

    // Some kernels are built without that call.
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return -1;
    count = pread(memory, to, size, (off_t)from.start);
    if (count < 0 && errno == EIO)
        count = 0;
    close(memory);
    return count;
}

bool clunk_bytes_copy_carefully(void *to, ClunkRange from)
{
    unsigned char *target = to;
    while (from.start < from.end) {
        ssize_t count = read_through_kernel(target, from);
        if (count < 0)
            return false;
        size_t done = (size_t)count;
        if (done == 0) {
            ClunkRange page = {from.start, (from.start / CLUNK_PAGE + 1) * CLUNK_PAGE};
            done = clunk_range_size(clunk_range_overlap(from, page));
            memset(target, 0, done);
        }
        target += done;
        from.start += done;
    }
    return true;
}

bool clunk_bytes_are_readable(uintptr_t address)
{
    unsigned char byte;
    return read_through_kernel(&byte, (ClunkRange){address, address + 1}) == 1;
}

// Unchanged bytes go to a sink, because a branch on each would be mispredicted half the time.
CLUNK_UNCHECKED static inline void merge_each_byte(unsigned char *host, unsigned char *before,
                                                   const unsigned char *after, size_t size)
{
    unsigned char sink;
    for (size_t i = 0; i < size; i++) {
        volatile unsigned char *const targets[] = {&sink, &host[i]};
        *targets[before[i] != after[i]] = after[i];
        before[i] = after[i];
    }
}

static bool has_zero_byte(uint64_t word)
{
    return (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
}

CLUNK_UNCHECKED void clunk_bytes_merge(ClunkRange host, unsigned char *before,
                                       const unsigned char *after)
{
    unsigned char *target = clunk_pointer(host.start);
    size_t size = clunk_range_size(host), done = 0;
    for (; size - done >= sizeof(ClunkAnyWord); done += sizeof(ClunkAnyWord)) {
        ClunkAnyWord *old = (ClunkAnyWord *)(before + done);
        uint64_t word = *(const ClunkAnyWord *)(after + done);
        if (word == *old)
            continue;
        if (has_zero_byte(word ^ *old))
            merge_each_byte(target + done, before + done, after + done, sizeof word);
        else
            *(ClunkAnyWord *)(target + done) = *old = word;
    }
    merge_each_byte(target + done, before + done, after + done, size - done);
}
