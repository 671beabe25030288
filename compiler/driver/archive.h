// Static libraries in GNU ar's format, thin ones included.
#pragma once

#include "driver/object_file.h"

#include <stdio.h>

typedef struct {
    const char *name;   // Empty for the table of long names.
    const char *header; // As it is in the archive.
    Bytes content;
} Member;

typedef LIST(Member) MemberList;

// Leaves out the symbol index. The list is empty unless `file`, found at `path`, is an archive.
MemberList read_archive(Arena *arena, const char *path, Bytes file);

// Never a thin one, and without an index, which ranlib adds.
void write_archive(FILE *out, const MemberList *members);
