#include "ir/scanner.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

char scan_peek(Scanner *scanner)
{
    const char *next = scanner->at.next + strspn(scanner->at.next, " \t\r");
    scanner->at.next = strncmp(next, "//", 2) == 0 ? strchrnul(next, '\n') : next;
    return *scanner->at.next;
}

Location scan_location(Scanner *scanner)
{
    scan_peek(scanner);
    Position at = scanner->at;
    return (Location){scanner->file, at.line, (unsigned)(at.next - at.line_start) + 1};
}

void scan_fail(Scanner *scanner, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(scanner->arena, format, arguments);
    va_end(arguments);
    report_error(scanner->diagnostics, location, "%s", message);
    longjmp(scanner->failure, 1);
}

void scan_fail_for(Scanner *scanner, const char *expected)
{
    scan_fail(scanner, scan_location(scanner), "expected %s", expected);
}

bool scan_is_at_line_end(Scanner *scanner)
{
    return scan_peek(scanner) == '\n' || scan_peek(scanner) == '\0';
}

void scan_skip_empty_lines(Scanner *scanner)
{
    while (scan_peek(scanner) == '\n') {
        scanner->at.line_start = ++scanner->at.next;
        scanner->at.line++;
    }
}

void scan_end_line(Scanner *scanner)
{
    if (!scan_is_at_line_end(scanner))
        scan_fail_for(scanner, "the end of the line");
    scan_skip_empty_lines(scanner);
}

void scan_skip_line(Scanner *scanner)
{
    scanner->at.next = strchrnul(scanner->at.next, '\n');
    scan_skip_empty_lines(scanner);
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_name_character(text[length]))
        length++;
    if (length && text[length] == '.' && isdigit((unsigned char)text[length + 1]))
        length += 1 + strspn(text + length + 1, "0123456789");
    return length;
}

bool scan_accept(Scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    if (scan_peek(scanner) != *text || strncmp(scanner->at.next, text, length) != 0 ||
        (is_name_character(*text) && name_length(scanner->at.next) != length))
        return false;
    scanner->at.next += length;
    return true;
}

bool scan_accept_word(Scanner *scanner, Words words, unsigned *index)
{
    for (*index = 0; *index < words.count; ++*index)
        if (scan_accept(scanner, words.items[*index]))
            return true;
    return false;
}

bool scan_flags(Scanner *scanner, const Flag *flags, void *owner)
{
    bool has_any = false;
    for (const Flag *flag = flags; flag->word;)
        if (scan_accept(scanner, flag->word)) {
            *(bool *)((char *)owner + flag->offset) = has_any = true;
            flag = flags;
        } else {
            flag++;
        }
    return has_any;
}

void scan_expect(Scanner *scanner, const char *text)
{
    if (!scan_accept(scanner, text))
        scan_fail_for(scanner, arena_format(scanner->arena, "'%s'", text));
}

unsigned scan_word(Scanner *scanner, Words words, const char *expected)
{
    unsigned index = 0;
    if (!scan_accept_word(scanner, words, &index))
        scan_fail_for(scanner, expected);
    return index;
}

const char *scan_name(Scanner *scanner, const char *expected)
{
    char first = scan_peek(scanner);
    if (!is_name_character(first) || isdigit((unsigned char)first))
        scan_fail_for(scanner, expected);
    size_t length = name_length(scanner->at.next);
    scanner->at.next += length;
    return arena_copy_text(scanner->arena, scanner->at.next - length, length);
}

uint64_t scan_number(Scanner *scanner, uint64_t limit)
{
    if (!isdigit((unsigned char)scan_peek(scanner)))
        scan_fail_for(scanner, "a number");
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(scanner->at.next, &end, 0);
    if (errno || number > limit)
        scan_fail_for(scanner, arena_format(scanner->arena, "a number up to %" PRIu64, limit));
    scanner->at.next = end;
    return number;
}

// After a backslash.
static char unescape(const char **next)
{
    if (strspn(*next, "01234567") >= 3) {
        char digits[] = {(*next)[0], (*next)[1], (*next)[2], '\0'};
        *next += 3;
        return (char)strtol(digits, NULL, 8);
    }
    char escaped = *(*next)++;
    return (char)(escaped == 'n' ? '\n' : escaped);
}

const char *scan_string(Scanner *scanner, uint64_t *size)
{
    Location start = scan_location(scanner);
    scan_expect(scanner, "\"");
    const char *next = scanner->at.next, *line_end = strchrnul(next, '\n');
    char *bytes = arena_allocate(scanner->arena, (size_t)(line_end - next) + 1), *end = bytes;
    while (next < line_end && *next != '"') {
        char character = *next++;
        *end++ = (char)(character == '\\' ? unescape(&next) : character);
    }
    if (next >= line_end)
        scan_fail(scanner, start, "this string does not end");
    scanner->at.next = next + 1;
    *size = (uint64_t)(end - bytes) + 1;
    return bytes;
}
