#include "os/process/imports.h"

#include "support/range.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>

// A linker may let one name be the tail of another, so a match needs no null character before it.
static bool names_symbol(const struct link_map *object, const char *name)
{
    uintptr_t names = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    // The loader has relocated the address, unless the section is read-only.
    if (names < object->l_addr)
        names += object->l_addr;
    return size && memmem(clunk_pointer(names), size, name, strlen(name) + 1);
}

bool clunk_program_imports(const void *address, const char *name)
{
    Dl_info unused;
    struct link_map *object = NULL;
    if (!dladdr1(address, &unused, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    const struct link_map *executable = object;
    while (executable->l_prev)
        executable = executable->l_prev;
    return names_symbol(object, name) || names_symbol(executable, name);
}

// The stand-ins of the runtime and of sanitizers are weak, or aliases of other names.
bool clunk_program_redefines(const char *name)
{
    void *libraries = dlopen(LIBM_SO, RTLD_LAZY); // It brings the C library along.
    const void *original = libraries ? dlsym(libraries, name) : NULL;
    const void *used = original ? dlsym(RTLD_DEFAULT, name) : NULL;
    Dl_info place;
    const ElfW(Sym) *symbol = NULL;
    return used && used != original && dladdr1(used, &place, (void **)&symbol, RTLD_DL_SYMENT) &&
           symbol && strcmp(place.dli_sname, name) == 0 && symbol->st_shndx != SHN_UNDEF &&
           ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL;
}
