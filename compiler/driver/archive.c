#include "driver/archive.h"

#include "driver/paths.h"

#include <ar.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char thin_magic[] = "!<thin>\n";

// A long name is an offset into a table, where it ends with "/\n". Other names end with a slash.
static const char *member_name(Arena *arena, const struct ar_hdr *header, const char *long_names)
{
    const char *field = arena_copy_text(arena, header->ar_name, sizeof header->ar_name);
    if (field[0] != '/' || !isdigit((unsigned char)field[1]))
        return arena_copy_text(arena, field, strcspn(field, "/"));
    const char *name = long_names + strnlen(long_names, strtoul(field + 1, NULL, 10));
    const char *end = strstr(name, "/\n");
    return end ? arena_copy_text(arena, name, (size_t)(end - name)) : name;
}

MemberList read_archive(Arena *arena, const char *path, Bytes file)
{
    MemberList members = {0};
    bool is_thin = file.size >= SARMAG && memcmp(file.data, thin_magic, SARMAG) == 0;
    if (!is_thin && (file.size < SARMAG || memcmp(file.data, ARMAG, SARMAG) != 0))
        return members;
    const char *long_names = "";
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= file.size; at += at % 2) {
        const struct ar_hdr *header = (const void *)(file.data + at);
        at += sizeof *header;
        size_t size =
            strtoul(arena_copy_text(arena, header->ar_size, sizeof header->ar_size), NULL, 10);
        Member member = {
            member_name(arena, header, long_names), (const char *)header, {file.data + at, size}};
        if (is_thin && *member.name)
            member.content = map_file(path_from(arena, path_folder(arena, path), member.name));
        else if (size <= file.size - at)
            at += size;
        else
            return (MemberList){0};
        bool is_name_table = memcmp(header->ar_name, "//", 2) == 0;
        if (is_name_table)
            long_names = arena_copy_text(arena, member.content.data, size);
        if (is_name_table || *member.name)
            LIST_PUSH(arena, members, member);
    }
    return members;
}

void write_archive(FILE *out, const MemberList *members)
{
    fputs(ARMAG, out);
    FOR_EACH (member, *members) {
        fwrite(member.header, 1, offsetof(struct ar_hdr, ar_size), out);
        fprintf(out, "%-10zu%s", member.content.size, ARFMAG);
        if (member.content.size)
            fwrite(member.content.data, 1, member.content.size, out);
        if (member.content.size % 2)
            fputc('\n', out);
    }
}
