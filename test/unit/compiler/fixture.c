#include "fixture.h"

#include "source/source_file.h"

#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

Arena *arena;

int enter_fixture(void **state)
{
    arena = arena_create();
    const char *parent = getenv("TMPDIR");
    char *directory = arena_format(arena, "%s/clunk-test-XXXXXX", parent ? parent : P_tmpdir);
    *state = directory;
    return mkdtemp(directory) ? chdir(directory) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int leave_fixture(void **state)
{
    int result = chdir("/") == 0 ? nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;
    arena_destroy(arena);
    return result;
}

TextList *make_words(const char *const *words)
{
    TextList *list = NEW(arena, TextList);
    for (; *words; words++)
        LIST_PUSH(arena, *list, *words);
    return list;
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        abort();
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

const char *read_back(FILE *stream)
{
    long size = ftell(stream);
    if (size < 0 || fseek(stream, 0, SEEK_SET) != 0)
        abort();
    char *text = arena_allocate(arena, (size_t)size + 1);
    assert_int_equal(fread(text, 1, (size_t)size, stream), size);
    fclose(stream);
    return text;
}

const char *repeat(const char *text, size_t count)
{
    char *result = arena_allocate(arena, strlen(text) * count + 1), *end = result;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, text);
    return result;
}

static SourceFile read_from_disk(void *context, const char *path)
{
    return read_source_file(context, path);
}

TokenStream *preprocess_file(const TextList *command, const char *path)
{
    return preprocess(arena, command, path, (FileSupplier){read_from_disk, arena, false});
}

TokenStream *preprocess_text(const char *text)
{
    write_file("main.c", text);
    TokenStream *stream = preprocess_file(WORDS(CLUNK_CLANG, "-w"), "main.c");
    assert_non_null(stream);
    return stream;
}

size_t find_token(const TokenStream *stream, const char *text)
{
    FOR_EACH (token, stream->tokens)
        if (!token.in_system_header && strcmp(token.text, text) == 0)
            return token_index;
    fail_msg("no token is spelled '%s'", text);
    return 0;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is missing from:\n%s", part, text);
}
