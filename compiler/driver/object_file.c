#include "driver/object_file.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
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

Elf *open_elf(Bytes file)
{
    elf_version(EV_CURRENT);
    return elf_memory((char *)file.data, file.size);
}

Bytes find_section(Bytes file, const char *name)
{
    Elf *elf = open_elf(file);
    Bytes content = {0};
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; !content.data && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *own_name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        // There is raw data only if the section lies within the file.
        const Elf_Data *data =
            own_name && strcmp(own_name, name) == 0 ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf)
            content = (Bytes){file.data + header.sh_offset, data->d_size};
    }
    elf_end(elf);
    return content;
}

bool awaits_lto(Bytes file)
{
    return find_section(file, ".gnu.lto_.opts").data != NULL;
}

static TextList list_symbols(Arena *arena, Bytes file, bool only_strong_functions)
{
    Elf *elf = open_elf(file);
    TextList names = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym symbol;
        // The local symbols come first.
        for (int i = (int)header.sh_info; gelf_getsym(table, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx != SHN_UNDEF &&
                (!only_strong_functions || symbol.st_info == GELF_ST_INFO(STB_GLOBAL, STT_FUNC)))
                LIST_PUSH(arena, names, arena_copy_text(arena, name, strlen(name)));
        }
    }
    elf_end(elf);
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

bool is_relocatable(Bytes file)
{
    Elf *elf = open_elf(file);
    GElf_Ehdr header;
    bool is_object = gelf_getehdr(elf, &header) && header.e_type == ET_REL;
    elf_end(elf);
    return is_object;
}

static bool append_data(Elf_Scn *section, Bytes bytes)
{
    Elf_Data *data = elf_newdata(section);
    if (data) {
        data->d_buf = (char *)bytes.data;
        data->d_size = bytes.size;
        data->d_align = 1;
    }
    return data != NULL;
}

static bool add_sections(Elf *elf, const NewSection *sections, size_t count)
{
    size_t names_index = 0;
    Elf_Scn *names = elf_getshdrstrndx(elf, &names_index) ? NULL : elf_getscn(elf, names_index);
    const Elf_Data *old_names = elf_getdata(names, NULL);
    if (!old_names)
        return false;
    size_t name_offset = old_names->d_size;
    for (const NewSection *added = sections; added < sections + count; added++) {
        Bytes name = {added->name, strlen(added->name) + 1};
        GElf_Shdr header = {.sh_name = (GElf_Word)name_offset,
                            .sh_type = SHT_PROGBITS,
                            .sh_flags = added->is_dropped ? SHF_EXCLUDE : 0};
        Elf_Scn *section = elf_newscn(elf);
        if (!gelf_update_shdr(section, &header) || !append_data(section, added->content) ||
            !append_data(names, name))
            return false;
        name_offset += name.size;
    }
    return elf_update(elf, ELF_C_WRITE) >= 0;
}

const char *append_sections(const char *path, const NewSection *sections, size_t count)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return strerror(errno);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_RDWR, NULL);
    const char *fault = add_sections(elf, sections, count) ? NULL : elf_errmsg(-1);
    elf_end(elf);
    return close(descriptor) == 0 || fault ? fault : strerror(errno);
}
