// Reads the IR's text a word at a time, for the parser. Each function first skips blanks and
// comments, but not the end of a line. A mistake is reported, and ends the parse by a longjmp.
#pragma once

#include "ir/spelling.h"

#include <setjmp.h>

typedef struct {
    const char *next, *line_start;
    unsigned line;
} Position;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const SourceFile *file;
    Position at;
    jmp_buf failure;
} Scanner;

// Of what comes next.
Location scan_location(Scanner *scanner);
_Noreturn void scan_fail(Scanner *scanner, Location location, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void scan_fail_for(Scanner *scanner, const char *expected);

// The next character, or '\0' at the end of the text.
char scan_peek(Scanner *scanner);
bool scan_is_at_line_end(Scanner *scanner);
void scan_skip_empty_lines(Scanner *scanner);
// Both go on to the next line that is not empty. The first requires this one to have ended.
void scan_end_line(Scanner *scanner);
void scan_skip_line(Scanner *scanner);

// These take a whole word, or punctuation, if it comes next.
bool scan_accept(Scanner *scanner, const char *text);
bool scan_accept_word(Scanner *scanner, Words words, unsigned *index);
// Sets the flags that come next in `owner`, and returns whether there were any.
bool scan_flags(Scanner *scanner, const Flag *flags, void *owner);

// These require what they take. A name may end in a dot and a number.
void scan_expect(Scanner *scanner, const char *text);
unsigned scan_word(Scanner *scanner, Words words, const char *expected);
const char *scan_name(Scanner *scanner, const char *expected);
uint64_t scan_number(Scanner *scanner, uint64_t limit);
// Its size includes the zero at its end.
const char *scan_string(Scanner *scanner, uint64_t *size);
