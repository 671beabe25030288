// sprintf and snprintf, whose text a task needs at once. The compiler keeps a call with a
// floating-point argument, or a conversion that is missing here, on the host.

struct __clunk_text {
    char *bytes;
    __clunk_size length, capacity;
};

static void __clunk_put_repeated(struct __clunk_text *text, char character, long count)
{
    for (; count > 0; count--, text->length++)
        if (text->length + 1 < text->capacity)
            text->bytes[text->length] = character;
}

static void __clunk_put_bytes(struct __clunk_text *text, const char *bytes, long count)
{
    for (long i = 0; i < count; i++)
        __clunk_put_repeated(text, bytes[i], 1);
}

// What a conversion prints, before it is padded to its width.
struct __clunk_field {
    const char *prefix, *bytes;
    long zeros, length;
};

// The digits end at `end`.
static struct __clunk_field __clunk_spell_integer(struct __clunk_conversion how, unsigned long word,
                                                  char *end)
{
    int is_signed = how.letter == 'd' || how.letter == 'i', unused = 64 - how.bits;
    unsigned base = how.letter == 'o' ? 8 : (how.letter | ' ') == 'x' ? 16 : 10;
    word = is_signed ? (long)(word << unused) >> unused : word << unused >> unused;
    struct __clunk_field field = {""};
    if (is_signed)
        field.prefix = (long)word < 0 ? "-" : how.has_plus ? "+" : how.has_space ? " " : "";
    else if (how.is_alternative && base == 16 && word)
        field.prefix = how.letter == 'x' ? "0x" : "0X";
    for (word = is_signed && (long)word < 0 ? -word : word; word; word /= base)
        end[-++field.length] = word % base + (word % base < 10 ? '0' : how.letter - 'x' + 'a' - 10);
    field.bytes = end - field.length;
    field.zeros = (how.precision < 0 ? 1 : how.precision) - field.length;
    if (field.zeros < 1)
        field.zeros = how.is_alternative && base == 8;
    return field;
}

static void __clunk_put_field(struct __clunk_text *text, struct __clunk_conversion how,
                              struct __clunk_field field)
{
    long prefix = __clunk_c_strlen(field.prefix);
    long padding = __clunk_c_abs(how.width) - prefix - field.zeros - field.length;
    int is_left = how.is_left || how.width < 0;
    if (how.pads_with_zeros && !is_left && how.precision < 0 && padding > 0) {
        field.zeros += padding;
        padding = 0;
    }
    __clunk_put_repeated(text, ' ', is_left ? 0 : padding);
    __clunk_put_bytes(text, field.prefix, prefix);
    __clunk_put_repeated(text, '0', field.zeros);
    __clunk_put_bytes(text, field.bytes, field.length);
    __clunk_put_repeated(text, ' ', is_left ? padding : 0);
}

static void __clunk_put_conversion(struct __clunk_text *text, struct __clunk_conversion how,
                                   struct __clunk_arguments *arguments)
{
    char digits[24];
    struct __clunk_field field = {"", digits, 0, 1};
    if (how.letter == '%' || (how.letter == 'c' && how.bits != 64)) {
        digits[0] = how.letter == '%' ? '%' : __builtin_va_arg(arguments->next, int);
    } else if (how.letter == 's') {
        field.bytes = __builtin_va_arg(arguments->next, const char *);
        field.bytes = field.bytes ? field.bytes : (unsigned)how.precision < 6 ? "" : "(null)";
        field.length = __clunk_c_strnlen(field.bytes, how.precision);
    } else if (how.letter && __clunk_c_strchr("diouxX", how.letter) && !how.is_local) {
        field = __clunk_spell_integer(how, __builtin_va_arg(arguments->next, unsigned long),
                                      digits + sizeof digits);
    } else {
        __clunk_unsupported_format();
    }
    __clunk_put_field(text, how, field);
}

static int __clunk_format(char *bytes, __clunk_size capacity, const char *format,
                          __builtin_va_list list)
{
    struct __clunk_arguments arguments;
    __builtin_va_copy(arguments.first, list);
    __builtin_va_copy(arguments.next, list);
    struct __clunk_text text = {bytes, 0, capacity};
    while (*format) {
        if (*format != '%') {
            __clunk_put_repeated(&text, *format++, 1);
            continue;
        }
        struct __clunk_conversion how = __clunk_read_conversion(format + 1, &arguments);
        __clunk_put_conversion(&text, how, &arguments);
        format = how.end;
    }
    if (capacity)
        bytes[text.length < capacity ? text.length : capacity - 1] = 0;
    return text.length;
}

static int __clunk_c_snprintf(char *bytes, __clunk_size capacity, const char *format, ...)
{
    __builtin_va_list list;
    __builtin_va_start(list, format);
    return __clunk_format(bytes, capacity, format, list);
}

static int __clunk_c_sprintf(char *bytes, const char *format, ...)
{
    __builtin_va_list list;
    __builtin_va_start(list, format);
    return __clunk_format(bytes, -1, format, list);
}
