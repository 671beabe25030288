// Output. The host does the formatting and the writing, so a task only copies what it would print.
// These functions return nothing, since neither a length nor a failure is known until then. A task
// that uses such a result stays on the host.

// One conversion of a format, with its arguments.
struct __clunk_conversion {
    const char *end;
    char letter;
    char is_left, has_plus, has_space, is_alternative, pads_with_zeros;
    char is_local; // It depends on the locale.
    char has_width_star, has_precision_star;
    int width, precision; // The second is negative if there is none.
    int bits;             // Of an integer.
};

static int __clunk_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

// The unnamed arguments of a call, each of which takes one word.
struct __clunk_arguments {
    __builtin_va_list first, next;
};

// Reads the `2$` of `%2$d` or `*2$`. Returns 0 if there is none.
static int __clunk_read_position(const char **at)
{
    int position = 0;
    const char *end = *at;
    for (; __clunk_is_digit(*end); end++)
        position = 10 * position + *end - '0';
    if (*end != '$' || !position)
        return 0;
    *at = end + 1;
    return position;
}

static void __clunk_seek(struct __clunk_arguments *arguments, int position)
{
    if (position)
        __builtin_va_copy(arguments->next, arguments->first);
    for (; position > 1; position--)
        (void)__builtin_va_arg(arguments->next, unsigned long);
}

// A width or a precision.
static int __clunk_read_number(const char **at, struct __clunk_arguments *arguments)
{
    int number = 0;
    if (**at == '*') {
        ++*at;
        __clunk_seek(arguments, __clunk_read_position(at));
        return __builtin_va_arg(arguments->next, int);
    }
    for (; __clunk_is_digit(**at); ++*at)
        number = 10 * number + **at - '0';
    return number;
}

static struct __clunk_conversion __clunk_read_flags(const char *at)
{
    struct __clunk_conversion how = {.precision = -1, .bits = 32};
    for (; *at && __clunk_c_strchr("-+ #0'I", *at); at++) {
        how.is_left |= *at == '-';
        how.has_plus |= *at == '+';
        how.has_space |= *at == ' ';
        how.is_alternative |= *at == '#';
        how.pads_with_zeros |= *at == '0';
        how.is_local |= *at == '\'' || *at == 'I';
    }
    how.end = at;
    return how;
}

// `at` follows the percent sign. Afterwards the conversion's value is the next argument.
static struct __clunk_conversion __clunk_read_conversion(const char *at,
                                                         struct __clunk_arguments *arguments)
{
    int position = __clunk_read_position(&at);
    struct __clunk_conversion how = __clunk_read_flags(at);
    at = how.end;
    how.has_width_star = *at == '*';
    how.width = __clunk_read_number(&at, arguments);
    if (*at == '.') {
        how.has_precision_star = *++at == '*';
        how.precision = __clunk_read_number(&at, arguments);
    }
    for (; *at && __clunk_c_strchr("hljztqLZ", *at); at++)
        how.bits = *at == 'h' ? how.bits / 2 : 64;
    // compiler/frontend/c/formats.c foresees these.
    if (*at == 'n' || *at == 'S' || (*at == 's' && how.bits == 64))
        __clunk_unsupported_format();
    how.letter = *at;
    how.end = at + (*at != 0);
    __clunk_seek(arguments, position);
    return how;
}

// These two return the message's new size, and only measure if it is null.
static __clunk_size __clunk_append_word(char *message, __clunk_size size, unsigned long word)
{
    if (message)
        *(unsigned long *)(message + size) = word;
    return size + 8;
}

static __clunk_size __clunk_append_text(char *message, __clunk_size size, const char *text,
                                        __clunk_size length)
{
    if (message) {
        __clunk_append_word(message, size + length / 8 * 8, 0);
        __clunk_c_memcpy(message + size, text, length);
    }
    return size + (length + 8) / 8 * 8;
}

// See Note [Messages].
static __clunk_size __clunk_compose(char *message, const char *format, __builtin_va_list list)
{
    struct __clunk_arguments arguments;
    __builtin_va_copy(arguments.first, list);
    __builtin_va_copy(arguments.next, list);
    __clunk_size size = __clunk_append_text(message, 0, format, __clunk_c_strlen(format));
    while ((format = __clunk_c_strchr(format, '%'))) {
        struct __clunk_conversion conversion = __clunk_read_conversion(format + 1, &arguments);
        format = conversion.end;
        if (conversion.has_width_star)
            size = __clunk_append_word(message, size, conversion.width);
        if (conversion.has_precision_star)
            size = __clunk_append_word(message, size, conversion.precision);
        if (conversion.letter == 's') {
            const char *text = __builtin_va_arg(arguments.next, const char *);
            __clunk_size length = text ? __clunk_c_strnlen(text, conversion.precision) : 0;
            size = __clunk_append_word(message, size, text ? length + 1 : 0);
            size = text ? __clunk_append_text(message, size, text, length) : size;
        } else if (conversion.letter == 'p') {
            size = __clunk_append_word(message, size,
                                       (unsigned long)__builtin_va_arg(arguments.next, void *));
        } else if (conversion.letter && __clunk_c_strchr("bBcCdiouxXaAeEfFgG", conversion.letter)) {
            size =
                __clunk_append_word(message, size, __builtin_va_arg(arguments.next, unsigned long));
        }
    }
    return size;
}

static void __clunk_c_vfprintf(void *stream, const char *format, __builtin_va_list arguments)
{
    char *message = 0;
    __clunk_size size = 0;
    // A loop, so that the kernel holds one copy of the code.
    while (size = __clunk_compose(message, format, arguments), !message)
        message = __clunk_reserve(0, size);
    __clunk_request(CLUNK_REQUEST_PRINT, (unsigned long)stream, (unsigned long)message, size, size);
}

static void __clunk_c_vprintf(const char *format, __builtin_va_list arguments)
{
    __clunk_c_vfprintf((void *)CLUNK_STANDARD_OUTPUT, format, arguments);
}

static void __clunk_c_fprintf(void *stream, const char *format, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    __clunk_c_vfprintf(stream, format, arguments);
}

static void __clunk_c_printf(const char *format, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    __clunk_c_vprintf(format, arguments);
}

// Returns the copy, which has room for one more byte.
static char *__clunk_copy_for_host(const void *bytes, __clunk_size size)
{
    return __clunk_c_memcpy(__clunk_reserve(0, size + 1), bytes, size);
}

static void __clunk_c_fwrite(const void *items, __clunk_size size, __clunk_size count, void *stream)
{
    __clunk_request(CLUNK_REQUEST_WRITE, (unsigned long)stream,
                    (unsigned long)__clunk_copy_for_host(items, size * count), size * count,
                    size * count + 1);
}

static void __clunk_c_fputs(const char *text, void *stream)
{
    __clunk_c_fwrite(text, 1, __clunk_c_strlen(text), stream);
}

static void __clunk_c_puts(const char *text)
{
    __clunk_size length = __clunk_c_strlen(text);
    char *line = __clunk_copy_for_host(text, length);
    line[length++] = '\n';
    __clunk_request(CLUNK_REQUEST_WRITE, CLUNK_STANDARD_OUTPUT, (unsigned long)line, length,
                    length);
}

static void __clunk_c_fputc(unsigned char character, void *stream)
{
    __clunk_request(CLUNK_REQUEST_PUT, (unsigned long)stream, character, 0, 0);
}

static void __clunk_c_putc(int character, void *stream)
{
    __clunk_c_fputc(character, stream);
}

static void __clunk_c_putchar(int character)
{
    __clunk_c_fputc(character, (void *)CLUNK_STANDARD_OUTPUT);
}

static void __clunk_c_fflush(void *stream)
{
    __clunk_request(CLUNK_REQUEST_FLUSH, (unsigned long)stream, 0, 0, 0);
}

static void __clunk_c_perror(const char *text)
{
    __clunk_size length = text ? __clunk_c_strlen(text) : 0;
    char *copy = __clunk_copy_for_host(text, length);
    copy[length++] = 0;
    __clunk_request(CLUNK_REQUEST_PRINT_ERROR, 0, (unsigned long)copy, length, length);
}
