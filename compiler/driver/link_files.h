// Finds the objects and archives that a link command names, and puts others in their place.
#pragma once

#include "driver/archive.h"
#include "driver/commands.h"

typedef struct {
    const char *path;
    bool is_archive;
    MemberList members; // An object is its own only member.
    bool has_changed;   // The content of a member has been replaced.
} LinkFile;

typedef LIST(LinkFile *) LinkFiles;

// For -lNAME this is libNAME.a, even if the linker prefers a shared library.
LinkFiles find_link_files(const Driver *driver, TextList command);

// The names that follow --wrap.
TextList find_wrapped_names(Arena *arena, TextList command);

// Makes the command name temporary copies of the files that have changed. Returns false after
// reporting an error.
bool substitute_link_files(const Driver *driver, const LinkFiles *files, TextList *command);
