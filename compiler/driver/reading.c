#include "driver/reading.h"

#include "driver/files.h"
#include "driver/overlay.h"
#include "support/process.h"

#include <unistd.h>

// Each round settles at least one disputed conditional, and usually all.
enum { MAX_ROUNDS = 32 };

typedef struct {
    const Driver *driver;
    const Input *input;
    bool is_stored;
    SourceFiles files; // What clang sees in place of the disk's.
    TextList macros;   // The host's, as options for clang.
    DecidedFiles decided;
} Reader;

static TextList with_host_macros(const Reader *reader, TextList command)
{
    FOR_EACH (option, reader->macros)
        LIST_PUSH(reader->driver->arena, command, option);
    return command;
}

// If the source has errors, the host compiler will report them when it compiles it.
static bool run_probe(const Readings *readings, TextList command, Reading *reading)
{
    char *output = "";
    size_t size = 0;
    int kept = mute_standard_error();
    bool succeeded = run_process(readings->arena, &command, &output, &size);
    restore_standard_error(kept);
    *reading = read_probe(readings->arena, &readings->probe, output, size);
    return succeeded;
}

static Readings *read_once(const Reader *reader)
{
    const Driver *driver = reader->driver;
    const Input *input = reader->input;
    Arena *arena = driver->arena;
    TextList command = with_host_macros(reader, translation_request(driver, input).preprocessor);
    FileSupplier supplier;
    if (!overlay_files(driver, &reader->files, reader->is_stored, &command, &supplier))
        return NULL;
    TokenStream *stream = preprocess(arena, &command, input->path, supplier);
    if (!stream)
        return NULL;
    stream->is_cilk5 = input->kind == INPUT_CILK5;
    Readings *readings = NEW(arena, Readings);
    *readings =
        (Readings){arena, stream, write_probe(arena, stream, driver->toolchain.include_folder),
                   .library_folders = driver->options->library_folders};
    const char *path = temporary_path(driver, input->path, "c");
    if (!path || !write_text(driver, path, readings->probe.text))
        return NULL;
    readings->is_known =
        run_probe(readings, probe_command(driver, input, path, true), &readings->host) &&
        run_probe(readings, with_host_macros(reader, probe_command(driver, input, path, false)),
                  &readings->clang);
    reconcile_readings(readings);
    return readings;
}

// A decision is for the inclusions that were known when it was made.
static bool outgrows_decisions(const Reader *reader, const Readings *readings)
{
    FOR_EACH (decided, reader->decided)
        FOR_EACH (file, readings->probe.files)
            if (contains_text(&file->paths, decided.file->paths.items[0]) &&
                file->inclusion_count > decided.file->inclusion_count)
                return true;
    return false;
}

// Returns whether clang will read the source differently.
static bool follow_host(Reader *reader, const Readings *readings)
{
    Arena *arena = readings->arena;
    if (!readings->is_known)
        return false;
    DecidedFiles decided = decide_conditionals(readings);
    FOR_EACH (file, decided) {
        LIST_PUSH(arena, reader->decided, file);
        FOR_EACH (path, file.file->paths)
            LIST_PUSH(
                arena, reader->files,
                (SourceFile){path, file.text, file.file->raw->source.size, .is_library = false});
    }
    TextList macros = find_missing_macros(readings);
    FOR_EACH (option, macros)
        LIST_PUSH(arena, reader->macros, option);
    return decided.count + macros.count > 0;
}

SourceReadings read_source(const Driver *driver, const Input *input, const StoredSource *stored)
{
    Reader reader = {driver, input, .is_stored = stored != NULL};
    for (size_t i = 0; stored && i < stored->files.count; i++)
        LIST_PUSH(driver->arena, reader.files, stored->files.items[i]);
    const Readings *first = read_once(&reader), *last = first;
    int kept = mute_standard_error();
    for (int round = 0; last && round < MAX_ROUNDS && follow_host(&reader, last); round++) {
        last = read_once(&reader);
        if (last && (!last->is_known || outgrows_decisions(&reader, last)))
            last = NULL;
    }
    restore_standard_error(kept);
    return (SourceReadings){last ? last : first, first};
}
