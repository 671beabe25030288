#include "driver/link_files.h"

#include "driver/files.h"
#include "driver/paths.h"
#include "support/process.h"
#include "support/writer.h"

#include <string.h>
#include <unistd.h>

// Gives each file and each library a word of its own: `-Wl,a,b` becomes `-Xlinker a -Xlinker b`,
// and `-l m` becomes `-lm`.
static TextList normalise(Arena *arena, TextList command)
{
    TextList words = {0};
    FOR_EACH (word, command) {
        const char *last = words.count ? LIST_LAST(words) : "";
        if (strncmp(word, "-Wl,", 4) == 0) {
            for (char *rest = arena_format(arena, "%s", word + 4); rest;) {
                LIST_PUSH(arena, words, "-Xlinker");
                LIST_PUSH(arena, words, strsep(&rest, ","));
            }
        } else if (word[0] != '-' && (strcmp(last, "-l") == 0 || strcmp(last, "-L") == 0)) {
            LIST_LAST(words) = arena_format(arena, "%s%s", last, word);
        } else {
            LIST_PUSH(arena, words, word);
        }
    }
    return words;
}

static TextList library_folders(const Driver *driver, const TextList *words)
{
    static const char label[] = "libraries: =";
    Arena *arena = driver->arena;
    TextList folders = {0};
    FOR_EACH (word, *words)
        if (strncmp(word, "-L", 2) == 0)
            LIST_PUSH(arena, folders, word + 2);
    const char *question[] = {driver->toolchain.host_compiler, "-print-search-dirs"};
    char *answer = NULL;
    if (run_process(arena, &(TextList){question, 2, 2}, &answer, NULL) && strstr(answer, label))
        for (char *rest = strstr(answer, label) + strlen(label); rest;)
            LIST_PUSH(arena, folders, strsep(&rest, ":\n"));
    LIST_PUSH(arena, folders, "/usr/local/lib"); // Known to the linker, but not to the compiler.
    return folders;
}

// The file that a word may stand for, or NULL.
static const char *file_of_word(Arena *arena, const TextList *folders, const TextList *words,
                                size_t index)
{
    const char *word = words->items[index];
    if (index == 0 || strcmp(words->items[index - 1], "-o") == 0)
        return NULL;
    if (strncmp(word, "-l", 2) != 0)
        return word[0] == '-' ? NULL : word;
    const char *name = word[2] == ':' ? word + 3 : arena_format(arena, "lib%s.a", word + 2);
    FOR_EACH (folder, *folders)
        if (*folder && access(path_from(arena, folder, name), R_OK) == 0)
            return path_from(arena, folder, name);
    return NULL;
}

static LinkFile *find_file(const LinkFiles *files, const char *path)
{
    FOR_EACH (file, *files)
        if (is_same_file(file->path, path))
            return file;
    return NULL;
}

LinkFiles find_link_files(const Driver *driver, TextList command)
{
    Arena *arena = driver->arena;
    TextList words = normalise(arena, command), folders = library_folders(driver, &words);
    LinkFiles files = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *path = file_of_word(arena, &folders, &words, i);
        Bytes content = path && !find_file(&files, path) ? map_file(path) : (Bytes){0};
        if (!content.data)
            continue;
        LinkFile *file = NEW(arena, LinkFile);
        *file = (LinkFile){.path = path, .members = read_archive(arena, path, content)};
        file->is_archive = file->members.count > 0;
        if (!file->is_archive)
            LIST_PUSH(arena, file->members, (Member){.name = path, .content = content});
        LIST_PUSH(arena, files, file);
    }
    return files;
}

TextList find_wrapped_names(Arena *arena, TextList command)
{
    TextList words = normalise(arena, command), names = {0};
    FOR_EACH (word, words) {
        const char *option = word + strspn(word, "-");
        if (option != word && strncmp(option, "wrap=", 5) == 0)
            LIST_PUSH(arena, names, option + 5);
        else if (option != word && strcmp(option, "wrap") == 0 && word_index + 2 < words.count)
            LIST_PUSH(arena, names, words.items[word_index + 2]);
    }
    return names;
}

static const char *write_copy(const Driver *driver, const LinkFile *file)
{
    const char *path = temporary_path(driver, file->path, file->is_archive ? "a" : "o");
    if (!path || !file->is_archive)
        return path && write_bytes(driver, path, file->members.items[0].content) ? path : NULL;
    TextStream text;
    text_stream_open(&text);
    write_archive(driver->arena, text.file, &file->members);
    const char *archive = text_stream_close(driver->arena, &text), *ranlib[] = {"ranlib", path};
    bool is_written = write_bytes(driver, path, (Bytes){archive, text.size}) &&
                      run_process(driver->arena, &(TextList){ranlib, 2, 2}, NULL, NULL);
    return is_written ? path : NULL;
}

bool substitute_link_files(const Driver *driver, const LinkFiles *files, TextList *command)
{
    Arena *arena = driver->arena;
    TextList words = normalise(arena, *command), folders = library_folders(driver, &words);
    const char *copy = NULL;
    for (size_t i = 0; i < words.count; i++) {
        const char *path = file_of_word(arena, &folders, &words, i);
        const LinkFile *file = path ? find_file(files, path) : NULL;
        if (!file || !file->has_changed)
            continue;
        if (!(copy = write_copy(driver, file)))
            return false;
        // A path in place of -lNAME would be read in the language of an earlier -x.
        words.items[i] =
            words.items[i][0] == '-' ? arena_format(arena, "-l:%s", basename(copy)) : copy;
    }
    if (copy)
        LIST_PUSH(arena, words, arena_format(arena, "-L%s", path_folder(arena, copy)));
    *command = words;
    return true;
}
