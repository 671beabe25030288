// C cannot build a va_list, so each conversion is printed by a call of its own.
#include "jobs/message.h"

#include "support/numbers.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Enough for all flags, two numbers and a length. Only repeated flags could be cut off.
enum { MAX_CONVERSION = 96, MAX_NUMBER = 16 };

typedef struct {
    const char *format, *arguments;
} Reader;

static uint64_t take_word(Reader *reader)
{
    uint64_t word = 0;
    memcpy(&word, reader->arguments, sizeof word);
    reader->arguments += sizeof word;
    return word;
}

static const char *take_text(Reader *reader, size_t size)
{
    const char *text = reader->arguments;
    reader->arguments += clunk_round_up(size, 8);
    return size ? text : NULL;
}

// The words are already in the order of their use, so the `2$` of `%2$d` or `*2$` is left out.
static const char *after_position(const char *format)
{
    const char *end = format + strspn(format, "0123456789");
    return end > format && *end == '$' ? end + 1 : format;
}

// Copies the next conversion with its stars filled in, and returns its letter, or 0 if it has none.
static char take_conversion(Reader *reader, char conversion[MAX_CONVERSION])
{
    size_t length = 0;
    conversion[length++] = *reader->format++;
    reader->format = after_position(reader->format);
    while (*reader->format && strchr("0123456789.*-+ #'IhljztqLZ", *reader->format)) {
        char next = *reader->format++;
        int number = next == '*' ? (int)take_word(reader) : 0;
        if (next == '*')
            reader->format = after_position(reader->format);
        if (length + MAX_NUMBER >= MAX_CONVERSION)
            continue;
        if (next != '*')
            conversion[length++] = next;
        else if (conversion[length - 1] == '.' && number < 0)
            length--;
        else
            length += (size_t)snprintf(conversion + length, MAX_NUMBER, "%.0d", number);
    }
    conversion[length] = *reader->format;
    conversion[length + 1] = '\0';
    reader->format += *reader->format != '\0';
    return conversion[length];
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void print_conversion(FILE *stream, Reader *reader)
{
    char conversion[MAX_CONVERSION];
    char letter = take_conversion(reader, conversion);
    bool has_value = letter && strchr("bBcCdiouxXaAeEfFgGps", letter);
    union {
        uint64_t word;
        double real;
        void *pointer;
    } value = {.word = has_value ? take_word(reader) : 0};
    if (letter == 's')
        fprintf(stream, conversion, take_text(reader, value.word));
    else if (letter == 'p')
        fprintf(stream, conversion, value.pointer);
    else if (has_value && strchr("fFeEgGaA", letter))
        fprintf(stream, conversion, value.real);
    else if (strpbrk(conversion, "ljztqLZ"))
        fprintf(stream, conversion, (long)value.word);
    else
        fprintf(stream, conversion, (int)value.word);
}

void clunk_print_message(FILE *stream, const char *message)
{
    Reader reader = {message, message};
    take_text(&reader, strlen(message) + 1);
    flockfile(stream);
    while (*reader.format) {
        size_t length = strcspn(reader.format, "%");
        fwrite(reader.format, 1, length, stream);
        reader.format += length;
        if (*reader.format)
            print_conversion(stream, &reader);
    }
    funlockfile(stream);
}
