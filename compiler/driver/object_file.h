// Reads 64-bit ELF files, and adds sections to objects. Anything else reads as an empty file.
#pragma once

#include "support/list.h"

typedef struct {
    const char *data; // NULL if there is no such file or section. May be unaligned.
    size_t size;
} Bytes;

// The mapping lasts as long as the process.
Bytes map_file(const char *path);

Bytes find_section(Bytes file, const char *name);

// Whether gcc's -flto has left the code, and so the symbols, to the linker.
bool awaits_lto(Bytes file);

// The global and weak symbols that the file defines.
TextList defined_symbols(Arena *arena, Bytes file);
// Those of them that are functions and not weak. A linked file may list one twice.
TextList strong_functions(Arena *arena, Bytes file);

typedef struct {
    const char *name;
    Bytes content;
    bool is_dropped; // By the linker, which otherwise copies it to a place that is never loaded.
} NewSection;

// `file` is the content of `path`. What is there stays as it is, and so does a file that is not an
// object. Returns false with errno set.
bool append_sections(Arena *arena, const char *path, Bytes file, const NewSection *sections,
                     size_t count);
