// Prints a race, once for each pair of lines. libbacktrace reads the program's own line tables.
#include "tools/races/detector.h"
#include "tools/races/real.h"

#include <backtrace.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

static Process *const process = &clunk_process;

// ==== Places in the source ====

// What cannot be found is left out of the report.
static void ignore_error(void *data, const char *message, int number)
{
    (void)data, (void)message, (void)number;
}

static void take_symbol(void *data, uintptr_t address, const char *name, uintptr_t start,
                        uintptr_t size)
{
    (void)address;
    *(Variable *)data = (Variable){.start = start, .end = start + size, .name = name};
}

static Variable symbol_at(uintptr_t address)
{
    Variable symbol = {0};
    if (process->symbols)
        backtrace_syminfo(process->symbols, address, take_symbol, ignore_error, &symbol);
    return symbol;
}

// Goes on to the caller of a function that was inlined from a library's header.
static int take_line(void *data, uintptr_t code, const char *file, int line, const char *function)
{
    (void)code;
    if (!file)
        return 0;
    *(ClunkToolSite *)data = (ClunkToolSite){file, function, (unsigned)line};
    return !strstr(file, "/usr/include/") && !strstr(file, "/include/openclunk/");
}

static ClunkToolSite site_of(uintptr_t return_address)
{
    ClunkToolSite site = {0};
    if (process->symbols)
        backtrace_pcinfo(process->symbols, return_address - 1, take_line, ignore_error, &site);
    if (!site.function)
        site.function = symbol_at(return_address - 1).name;
    return site;
}

static const char *shorten(const char *path)
{
    char folder[PATH_MAX];
    size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    bool is_within = length && strncmp(path, folder, length) == 0 && path[length] == '/';
    return is_within ? path + length + 1 : path;
}

static void print_site(FILE *out, const ClunkToolSite *site)
{
    if (site->file)
        fprintf(out, "at %s:%u", shorten(site->file), site->line);
    else
        fputs("at an unknown line", out);
    fprintf(out, " in %s\n", site->function ? site->function : "an unknown function");
}

static void print_source_line(FILE *out, const ClunkToolSite *site)
{
    FILE *source = site->file ? fopen(site->file, "re") : NULL;
    if (!source)
        return;
    char *text = NULL;
    size_t capacity = 0;
    for (unsigned line = 1; line <= site->line && getline(&text, &capacity, source) > 0; line++)
        if (line == site->line) {
            const char *start = text + strspn(text, " \t");
            fprintf(out, "  %5u | %.*s\n", line, (int)strcspn(start, "\r\n"), start);
        }
    free(text);
    fclose(source);
}

static void print_access(FILE *out, const Detector *detector, Origin origin, bool is_write)
{
    ClunkToolSite site = site_of(code_of(origin));
    fprintf(out, "  %s ", is_write ? "write" : "read");
    print_site(out, &site);
    print_source_line(out, &site);
    for (size_t number = origin >> ADDRESS_BITS; number;) {
        const Chain *chain = &detector->chains.items[number];
        fputs(chain->is_loop ? "    in an iteration of the cilk_for " : "    spawned ", out);
        print_site(out, chain->spawn);
        number = chain->parent;
    }
}

// ==== Objects ====

static void print_offset(FILE *out, const Access *access, uintptr_t address, uintptr_t start,
                         uintptr_t end)
{
    if (access->size < end - start)
        fprintf(out, "byte %zu of ", (size_t)(address - start));
}

static void print_object(FILE *out, const Detector *detector, const Access *access,
                         uintptr_t address, HeapBlock block)
{
    const Variable *local = clunk_find_variable(detector, address);
    Variable global = symbol_at(address);
    if (local) {
        print_offset(out, access, address, local->start, local->end);
        if (local->name)
            fprintf(out, "'%s', declared ", local->name);
        else
            fputs("an object on the stack, allocated ", out);
        print_site(out, local->site);
    } else if (block.start) {
        ClunkToolSite site = site_of(block.code);
        print_offset(out, access, address, block.start, block.start + block.size);
        fprintf(out, "a block of %zu bytes, allocated ", (size_t)block.size);
        print_site(out, &site);
    } else if (global.name) {
        print_offset(out, access, address, global.start, global.end);
        // gcc numbers the static variables of functions.
        const char *dot = strrchr(global.name, '.');
        size_t length = dot && dot[1] <= '9' ? (size_t)(dot - global.name) : strlen(global.name);
        fprintf(out, "the static variable '%.*s'\n", (int)length, global.name);
    } else {
        fprintf(out, "the memory at %p\n", (void *)address);
    }
}

// A pointer just past the end of a block still leads to it. Past a variable, another may start.
static Extent find_extent(const Detector *detector, uintptr_t address, HeapBlock block)
{
    if (block.start)
        return (Extent){block.start, block.size + 1};
    const Variable *local = clunk_find_variable(detector, address);
    Variable variable = local ? *local : symbol_at(address);
    return (Extent){variable.start, variable.end - variable.start};
}

static int holds_thread_local(struct dl_phdr_info *object, size_t size, void *address)
{
    (void)size;
    for (size_t i = 0; object->dlpi_tls_data && i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            return (uintptr_t)address - (uintptr_t)object->dlpi_tls_data <
                   object->dlpi_phdr[i].p_memsz;
    return 0;
}

// ==== Reports ====

// Never 0.
static uintptr_t hash_line(uintptr_t code)
{
    ClunkToolSite site = site_of(code);
    uintptr_t hash = site.file ? site.line : code;
    for (const char *at = site.file; at && *at; at++)
        hash = hash_word(hash) + (unsigned char)*at;
    return hash_word(hash) | 1ULL << 63;
}

static bool is_first_of_lines(uintptr_t code, uintptr_t other_code)
{
    uintptr_t one = hash_line(code), other = hash_line(other_code);
    return !clunk_table_add(&process->report_arena, &process->reported_lines,
                            one < other ? one : other, one < other ? other : one)
                ->value++;
}

static void print_race(const Detector *detector, const Access *access, uintptr_t address,
                       HeapBlock block, Origin earlier, bool was_write)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    fputs("clunk: determinacy race on ", out);
    print_object(out, detector, access, address, block);
    print_access(out, detector, earlier, was_write);
    print_access(out, detector, detector->chain_bits | access->code, access->is_write);
    fclose(out);
    dprintf(STDERR_FILENO, "%s\n", text);
    free(text);
}

void clunk_report(Detector *detector, const Access *access, uintptr_t address, Stamp earlier,
                  bool was_write)
{
    int kept_errno = errno;
    HeapBlock block = clunk_block_around(address, &detector->search_debt);
    // Each worker has its own thread-local variables, errno among them.
    bool is_private = dl_iterate_phdr(holds_thread_local, (void *)address);
    // The calls below must not disturb the shadow of a block that the program has freed.
    clunk_thread.detector = NULL;
    real_pthread_mutex_lock(&process->report_lock);
    if (!is_private && !process->symbols)
        process->symbols = backtrace_create_state(NULL, false, ignore_error, NULL);
    Origin origin = origin_of(detector, earlier);
    if (is_private ||
        !clunk_excuse(detector, access, find_extent(detector, address, block), earlier)) {
        clunk_table_add(&detector->arena, &detector->settled_pairs, access->code, code_of(origin));
        if (!is_private && is_first_of_lines(access->code, code_of(origin))) {
            process->race_count++;
            print_race(detector, access, address, block, origin, was_write);
        }
    }
    real_pthread_mutex_unlock(&process->report_lock);
    clunk_thread.detector = detector;
    errno = kept_errno;
}
