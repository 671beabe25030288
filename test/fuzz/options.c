// Whatever the words of a response file, the parser either accepts them or says why it does not.
// REQUIRES: libfuzzer
// RUN: cd %root/compiler
// RUN: %fuzzer %s driver/options.c driver/option_table.c driver/paths.c driver/response_files.c \
// RUN:   source/diagnostics.c source/source_file.c \
// RUN:   support/arena.c support/list.c support/map.c -DCLUNK_VERSION='""' -o %t
// RUN: cat driver/options.c driver/option_table.c | grep -oE '"-[-a-zA-Z=,]+"' > %t.dict
// RUN: %fuzz %t -dict=%t.dict
#include "driver/options.h"
#include "driver/response_files.h"

#include <assert.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create();
    char *printed;
    size_t printed_size;
    Diagnostics diagnostics = {.stream = open_memstream(&printed, &printed_size)};
    TextList words = split_response_file(arena, arena_copy_text(arena, (const char *)data, size));
    Options options;
    bool is_accepted = parse_options(arena, &diagnostics, &words, &options);
    fclose(diagnostics.stream);
    assert(is_accepted == (diagnostics.error_count == 0));
    assert(is_accepted || printed_size > 0);
    if (is_accepted)
        FOR_EACH (argument, options.arguments)
            assert(argument.word || argument.input);
    free(printed);
    arena_destroy(arena);
    return 0;
}
