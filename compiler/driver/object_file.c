#include "driver/object_file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

Bytes map_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return (Bytes){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (Bytes){0};
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return data == MAP_FAILED ? (Bytes){0} : (Bytes){data, (size_t)status.st_size};
}

static Bytes slice(Bytes whole, uint64_t offset, uint64_t size)
{
    bool fits = whole.data && offset <= whole.size && size <= whole.size - offset;
    return fits ? (Bytes){whole.data + offset, size} : (Bytes){0};
}

// Leaves `item` as it is if the table has no such entry.
static void read_item(Bytes table, size_t index, void *item, size_t size)
{
    Bytes bytes = slice(table, index * size, size);
    if (bytes.data)
        memcpy(item, bytes.data, size);
}

static const char *string_at(Bytes table, size_t offset)
{
    return offset < table.size && table.data[table.size - 1] == '\0' ? table.data + offset : "";
}

typedef struct {
    Bytes file, table, names;
    Elf64_Ehdr header;
    size_t count; // Of sections.
} Elf;

static Elf64_Shdr section_header(const Elf *elf, size_t index)
{
    Elf64_Shdr section = {0};
    read_item(elf->table, index, &section, sizeof section);
    return section;
}

static Bytes section_content(const Elf *elf, size_t index)
{
    Elf64_Shdr section = section_header(elf, index);
    return slice(elf->file, section.sh_offset, section.sh_size);
}

static const char *section_name(const Elf *elf, size_t index)
{
    return string_at(elf->names, section_header(elf, index).sh_name);
}

static Elf open_elf(Bytes file)
{
    Elf elf = {.file = file};
    read_item(file, 0, &elf.header, sizeof elf.header);
    if (memcmp(elf.header.e_ident, ELFMAG, SELFMAG) != 0 ||
        elf.header.e_ident[EI_CLASS] != ELFCLASS64 || elf.header.e_ident[EI_DATA] != ELFDATA2LSB)
        return (Elf){0};
    elf.table = slice(file, elf.header.e_shoff, elf.header.e_shnum * sizeof(Elf64_Shdr));
    elf.count = elf.table.size / sizeof(Elf64_Shdr);
    elf.names = section_content(&elf, elf.header.e_shstrndx);
    return elf;
}

Bytes find_section(Bytes file, const char *name)
{
    Elf elf = open_elf(file);
    for (size_t i = 0; i < elf.count; i++)
        if (strcmp(section_name(&elf, i), name) == 0)
            return section_content(&elf, i);
    return (Bytes){0};
}

bool awaits_lto(Bytes file)
{
    return find_section(file, ".gnu.lto_.opts").data != NULL;
}

static TextList list_symbols(Arena *arena, Bytes file, bool only_strong_functions)
{
    Elf elf = open_elf(file);
    TextList names = {0};
    for (size_t i = 0; i < elf.count; i++) {
        Elf64_Shdr section = section_header(&elf, i);
        if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM)
            continue;
        Bytes table = section_content(&elf, i), strings = section_content(&elf, section.sh_link);
        for (size_t k = section.sh_info; k < table.size / sizeof(Elf64_Sym); k++) {
            Elf64_Sym symbol = {0};
            read_item(table, k, &symbol, sizeof symbol);
            if (symbol.st_shndx != SHN_UNDEF &&
                (!only_strong_functions || symbol.st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)))
                LIST_PUSH(arena, names, string_at(strings, symbol.st_name));
        }
    }
    return names;
}

TextList defined_symbols(Arena *arena, Bytes file)
{
    return list_symbols(arena, file, false);
}

TextList strong_functions(Arena *arena, Bytes file)
{
    return list_symbols(arena, file, true);
}

// The contents come first, then longer copies of the section names and of the section table.
static void write_additions(FILE *out, const Elf *elf, Elf64_Shdr *table,
                            const NewSection *sections, size_t count)
{
    Elf64_Shdr *added = table + elf->count, *names = table + elf->header.e_shstrndx;
    for (size_t i = 0; i < count; i++) {
        added[i] = (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                .sh_flags = sections[i].is_dropped ? SHF_EXCLUDE : 0,
                                .sh_offset = (size_t)ftell(out),
                                .sh_size = sections[i].content.size,
                                .sh_addralign = 1};
        fwrite(sections[i].content.data, 1, sections[i].content.size, out);
    }
    names->sh_offset = (size_t)ftell(out);
    fwrite(elf->names.data, 1, elf->names.size, out);
    for (size_t i = 0; i < count; i++) {
        added[i].sh_name = (Elf64_Word)names->sh_size;
        names->sh_size += fwrite(sections[i].name, 1, strlen(sections[i].name) + 1, out);
    }
    fwrite(&(uint64_t){0}, 1, (size_t)-ftell(out) % sizeof(uint64_t), out);

    Elf64_Ehdr header = elf->header;
    header.e_shoff = (size_t)ftell(out);
    header.e_shnum += count;
    fwrite(table, sizeof *table, header.e_shnum, out);
    fseek(out, 0, SEEK_SET);
    fwrite(&header, sizeof header, 1, out);
}

bool append_sections(Arena *arena, const char *path, Bytes file, const NewSection *sections,
                     size_t count)
{
    Elf elf = open_elf(file);
    if (elf.header.e_type != ET_REL || !elf.names.size || elf.count + count >= SHN_LORESERVE)
        return true;
    Elf64_Shdr *table = NEW_ARRAY(arena, Elf64_Shdr, elf.count + count);
    memcpy(table, elf.table.data, elf.table.size);
    FILE *out = fopen(path, "r+");
    if (!out)
        return false;
    fseek(out, 0, SEEK_END);
    write_additions(out, &elf, table, sections, count);
    bool is_written = !ferror(out);
    return fclose(out) == 0 && is_written;
}
