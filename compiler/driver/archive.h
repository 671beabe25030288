// Static libraries in GNU ar's format, thin ones included.
#pragma once

#include "driver/object_file.h"

#include <stdio.h>

typedef struct {
    const char *name;
    Bytes content;
} Member;

typedef LIST(Member) MemberList;

// The list is empty unless `file`, found at `path`, is an archive that can be read.
MemberList read_archive(Arena *arena, const char *path, Bytes file);

// Never a thin one, and without an index, which ranlib adds.
void write_archive(Arena *arena, FILE *out, const MemberList *members);
