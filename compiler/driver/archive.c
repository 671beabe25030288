#include "driver/archive.h"

#include "support/process.h"

#include <ar.h>
#include <string.h>

// libelf does not read these. Their members are files of their own, which `ar` lists.
static MemberList read_thin_archive(Arena *arena, const char *path)
{
    MemberList members = {0};
    const char *command[] = {"ar", "t", "--", path};
    char *paths = NULL;
    if (!run_process(arena, &(TextList){command, 4, 4}, &paths, NULL))
        return members;
    for (const char *member = NULL; (member = strsep(&paths, "\n")) && *member;)
        LIST_PUSH(arena, members, (Member){basename(member), map_file(member)});
    return members;
}

MemberList read_archive(Arena *arena, const char *path, Bytes file)
{
    if (file.size >= SARMAG && memcmp(file.data, "!<thin>\n", SARMAG) == 0)
        return read_thin_archive(arena, path);
    MemberList members = {0};
    Elf *archive = open_elf(file);
    Elf_Cmd next = elf_kind(archive) == ELF_K_AR ? ELF_C_READ_MMAP : ELF_C_NULL;
    for (Elf *member = NULL; (member = elf_begin(-1, next, archive)); elf_end(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        Bytes content = {0};
        content.data = elf_rawfile(member, &content.size);
        // The names of the index and of the table of long names start with a slash.
        if (header && header->ar_name[0] != '/')
            LIST_PUSH(arena, members,
                      (Member){arena_format(arena, "%s", header->ar_name), content});
        next = elf_next(member);
    }
    elf_end(archive);
    return next == ELF_C_NULL ? members : (MemberList){0};
}

static void write_header(FILE *out, const char *name, size_t size)
{
    fprintf(out, "%-16s%-12d%-6d%-6d%-8o%-10zu%s", name, 0, 0, 0, 0644, size, ARFMAG);
}

// Each name is an offset into the table of long names. Each part starts at an even offset.
void write_archive(Arena *arena, FILE *out, const MemberList *members)
{
    static const char name_end[] = "/\n";
    size_t names_size = 0, offset = 0;
    FOR_EACH (member, *members)
        names_size += strlen(member.name) + strlen(name_end);
    fputs(ARMAG, out);
    write_header(out, "//", names_size + names_size % 2);
    FOR_EACH (member, *members)
        fprintf(out, "%s%s", member.name, name_end);
    fputs(names_size % 2 ? "\n" : "", out);
    FOR_EACH (member, *members) {
        write_header(out, arena_format(arena, "/%zu", offset), member.content.size);
        offset += strlen(member.name) + strlen(name_end);
        if (member.content.size)
            fwrite(member.content.data, 1, member.content.size, out);
        fputs(member.content.size % 2 ? "\n" : "", out);
    }
}
