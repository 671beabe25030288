// Whatever the bytes, the lexer ends, and its tokens are in order and within the text.
// REQUIRES: libfuzzer
// RUN: cd %root/compiler
// RUN: %fuzzer %s source/lexer.c support/arena.c support/list.c -o %t
// RUN: %fuzz %t -dict=%S/Inputs/lexer.dict
#include "source/lexer.h"

#include <assert.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create();
    const char *text = arena_copy_text(arena, (const char *)data, size);
    Lexer lexer = lexer_start(arena, text, size);
    size_t offset = 0;
    unsigned number = 1;
    for (LexemeList line = {0}; lexer_read_line(&lexer, &line);)
        FOR_EACH (lexeme, line) {
            assert(offset <= lexeme.start && lexeme.start < lexeme.end && lexeme.end <= size);
            assert(number <= lexeme.line && lexeme.line <= lexeme.end_line);
            assert(lexeme.column >= 1 && lexeme.column <= lexeme.start + 1);
            assert(strlen(lexeme.text) <= lexeme.end - lexeme.start);
            assert(lexeme.starts_line == (lexeme_index == 0));
            offset = lexeme.end;
            number = lexeme.end_line;
        }
    assert(lexer.offset <= size);
    arena_destroy(arena);
    return 0;
}
