// The stored form is a run of strings, each after its length in decimal and a colon: the folder,
// the profile's name, the dialect, the number of words, the words, and then a path and a text for
// each file.
#include "driver/stored_source.h"

#include "support/writer.h"

#include <clunk/runtime.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(STORED_FORMAT == CLUNK_MODULE_FORMAT, "a link must refuse what the runtime would");

static const char source_section[] = ".clunk.source", mark_section[] = ".clunk.mark",
                  serial_section[] = ".clunk.serial";

// Stripping an object may reorder its symbols.
static uint64_t hash_symbols(Arena *arena, Bytes object)
{
    uint64_t sum = 0;
    TextList names = defined_symbols(arena, object);
    FOR_EACH (name, names)
        sum += XXH3_64bits(name, strlen(name));
    return sum;
}

static void put_bytes(FILE *out, const char *bytes, size_t size)
{
    fprintf(out, "%zu:", size);
    fwrite(bytes, 1, size, out);
}

static void put_text(FILE *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

// Its data is NULL if there is no more.
static Bytes take_bytes(Bytes *rest)
{
    size_t size = 0, at = 0;
    while (at < rest->size && isdigit((unsigned char)rest->data[at]) && size <= rest->size)
        size = 10 * size + (size_t)(rest->data[at++] - '0');
    if (at == rest->size || rest->data[at] != ':' || size >= rest->size - at)
        return *rest = (Bytes){0};
    Bytes bytes = {rest->data + at + 1, size};
    *rest = (Bytes){bytes.data + size, rest->size - at - 1 - size};
    return bytes;
}

static const char *copy_bytes(Arena *arena, Bytes bytes)
{
    return bytes.data ? arena_copy_text(arena, bytes.data, bytes.size) : "";
}

static const char *take_text(Arena *arena, Bytes *rest)
{
    return copy_bytes(arena, take_bytes(rest));
}

// Without the folder, so that a program does not depend on where it was built.
static uint64_t identify(Bytes stored)
{
    take_bytes(&stored);
    return XXH3_64bits(stored.data, stored.size);
}

static Bytes encode(Arena *arena, const StoredSource *source)
{
    TextStream text;
    text_stream_open(&text);
    put_text(text.file, source->folder);
    put_text(text.file, source->profile_stem);
    put_text(text.file, source->has_cilk ? "cilk" : "c");
    put_text(text.file, arena_format(arena, "%zu", source->words.count));
    FOR_EACH (word, source->words)
        put_text(text.file, word);
    FOR_EACH (file, source->files) {
        put_text(text.file, file.path);
        put_bytes(text.file, file.text, file.size);
    }
    const char *data = text_stream_close(arena, &text);
    return (Bytes){data, text.size};
}

static StoredSource *decode(Arena *arena, Bytes rest)
{
    StoredSource *source = NEW(arena, StoredSource);
    source->folder = take_text(arena, &rest);
    source->profile_stem = take_text(arena, &rest);
    source->has_cilk = strcmp(take_text(arena, &rest), "cilk") == 0;
    for (size_t count = strtoul(take_text(arena, &rest), NULL, 10); count && rest.size; count--)
        LIST_PUSH(arena, source->words, take_text(arena, &rest));
    while (rest.size) {
        const char *path = take_text(arena, &rest);
        Bytes text = take_bytes(&rest);
        LIST_PUSH(arena, source->files,
                  (SourceFile){path, copy_bytes(arena, text), text.size, .is_library = false});
    }
    return source;
}

const char *store_source(Arena *arena, const char *object_path, const StoredSource *source,
                         bool is_unfinished)
{
    Bytes object = map_file(object_path), stored = encode(arena, source);
    // The host compiler may write bitcode, or leave an old object alone, as it does under -###.
    if (!is_relocatable(object) || read_marks(arena, object).count > 0)
        return NULL;
    Mark mark = {STORED_FORMAT,    is_unfinished,    source->has_pedigrees,
                 source->has_cilk, identify(stored), hash_symbols(arena, object)};
    const NewSection sections[] = {{source_section, stored, .is_dropped = true},
                                   {mark_section, {(const char *)&mark, sizeof mark}, false}};
    return append_sections(object_path, sections, COUNT_OF(sections));
}

static const char *describe_symbols(Arena *arena, Bytes object)
{
    return arena_format(arena, "%d %" PRIx64, STORED_FORMAT, hash_symbols(arena, object));
}

bool has_serial_source(Bytes object)
{
    return find_section(object, serial_section).data != NULL;
}

const char *store_serial_source(Arena *arena, const char *object_path, const StoredSource *source)
{
    Bytes object = map_file(object_path);
    if (!is_relocatable(object) || has_serial_source(object))
        return NULL;
    TextStream text;
    text_stream_open(&text);
    Bytes stored = encode(arena, source);
    put_text(text.file, describe_symbols(arena, object));
    fwrite(stored.data, 1, stored.size, text.file);
    const char *data = text_stream_close(arena, &text);
    return append_sections(object_path,
                           &(NewSection){serial_section, {data, text.size}, .is_dropped = true}, 1);
}

StoredSource *load_serial_source(Arena *arena, Bytes object)
{
    Bytes stored = find_section(object, serial_section);
    return stored.data && strcmp(take_text(arena, &stored), describe_symbols(arena, object)) == 0
               ? decode(arena, stored)
               : NULL;
}

MarkList read_marks(Arena *arena, Bytes file)
{
    Bytes section = find_section(file, mark_section);
    size_t count = section.size / sizeof(Mark);
    if (count == 0)
        return (MarkList){0};
    Mark *marks = memcpy(NEW_ARRAY(arena, Mark, count), section.data, count * sizeof(Mark));
    return (MarkList){marks, count, count};
}

bool holds_cilk(Arena *arena, Bytes file)
{
    MarkList marks = read_marks(arena, file);
    FOR_EACH (mark, marks)
        if (mark.has_cilk)
            return true;
    return false;
}

StoredSource *load_source(Arena *arena, Bytes object)
{
    MarkList marks = read_marks(arena, object);
    Bytes stored = find_section(object, source_section);
    bool is_intact = marks.count == 1 && marks.items[0].identity == identify(stored) &&
                     marks.items[0].symbols == hash_symbols(arena, object);
    return is_intact ? decode(arena, stored) : NULL;
}
