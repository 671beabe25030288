// Reads ELF files and adds sections to objects, through libelf. Anything else, and whatever is
// damaged, reads as empty: the linker has the last word on those.
#pragma once

#include "support/list.h"

#include <libelf.h>

typedef struct {
    const char *data; // NULL if there is no such file or section. May be unaligned.
    size_t size;
} Bytes;

// The mapping lasts as long as the process.
Bytes map_file(const char *path);

// To be passed to elf_end. It may be NULL, which libelf takes for a file with nothing in it.
Elf *open_elf(Bytes file);

bool is_relocatable(Bytes file);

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

// `path` is a relocatable object. Returns what went wrong, or NULL.
const char *append_sections(const char *path, const NewSection *sections, size_t count);
