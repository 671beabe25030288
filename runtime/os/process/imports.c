#include "os/process/imports.h"

#include "support/range.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>

// Whether the names of an object's dynamic symbols have these bytes among them.
static bool names_have(const ElfW(Dyn) * dynamic, uintptr_t base, const char *text, size_t length)
{
    uintptr_t names = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    // The loader has relocated the address, unless the section is read-only.
    if (names < base)
        names += base;
    return size && memmem(clunk_pointer(names), size, text, length);
}

// A linker may let one name be the tail of another, so a match needs no null character before it.
static bool names_symbol(const struct link_map *object, const char *name)
{
    return names_have(object->l_ld, object->l_addr, name, strlen(name) + 1);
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

typedef struct {
    const struct link_map *library;
    const char *stem;
} ClientSearch;

static int find_client(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const ClientSearch *search = context;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Dyn) *dynamic = clunk_pointer(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC && dynamic != search->library->l_ld)
            return names_have(dynamic, object->dlpi_addr, search->stem, strlen(search->stem));
    }
    return 0;
}

bool clunk_clients_may_import(const char *defined, const char *stem)
{
    Dl_info unused;
    struct link_map *library = NULL;
    const void *address = dlsym(RTLD_DEFAULT, defined);
    return !address || !dladdr1(address, &unused, (void **)&library, RTLD_DL_LINKMAP) ||
           !library->l_prev || dl_iterate_phdr(find_client, &(ClientSearch){library, stem});
}

static int read_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

unsigned long long clunk_count_loads(void)
{
    unsigned long long loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    return loads;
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
