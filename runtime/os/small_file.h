// The files of /proc and /sys, which the kernel gives in one piece.
#pragma once

#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

// Reads as much as fits before a final zero, and returns its size: 0 if the file cannot be read.
static inline size_t clunk_read_small_file(const char *path, char *text, size_t capacity)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = file < 0 ? 0 : read(file, text, capacity - 1);
    if (file >= 0)
        close(file);
    size_t size = count < 0 ? 0 : (size_t)count;
    text[size] = '\0';
    return size;
}
