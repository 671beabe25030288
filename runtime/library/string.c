// <string.h> and <strings.h>.

static int __clunk_are_aligned(const void *to, const void *from, unsigned alignment)
{
    return ((__clunk_reinterpret(to) | __clunk_reinterpret(from)) & (alignment - 1)) == 0;
}

// Copies upwards, which memmove relies on.
static void *__clunk_c_memcpy(void *to, const void *from, __clunk_size size)
{
    __clunk_size at = 0;
    if (__clunk_are_aligned(to, from, 8))
        for (; at + 8 <= size; at += 8)
            *(long *)(to + at) = *(const long *)(from + at);
    if (__clunk_are_aligned(to, from, 4))
        for (; at + 4 <= size; at += 4)
            *(int *)(to + at) = *(const int *)(from + at);
    for (; at < size; at++)
        *(char *)(to + at) = *(const char *)(from + at);
    return to;
}

static void *__clunk_c_memmove(void *to, const void *from, __clunk_size size)
{
    if ((__clunk_size)(to - from) >= size)
        return __clunk_c_memcpy(to, from, size);
    if (__clunk_are_aligned(to + size, from + size, 4))
        for (; size >= 4; size -= 4)
            *(int *)(to + size - 4) = *(const int *)(from + size - 4);
    while (size--)
        *(char *)(to + size) = *(const char *)(from + size);
    return to;
}

static void *__clunk_c_memset(void *to, int byte, __clunk_size size)
{
    __clunk_size at = 0;
    for (; at < size && !__clunk_are_aligned(to + at, 0, 8); at++)
        *(char *)(to + at) = byte;
    for (; at + 8 <= size; at += 8)
        *(unsigned long *)(to + at) = (unsigned char)byte * 0x0101010101010101ul;
    for (; at < size; at++)
        *(char *)(to + at) = byte;
    return to;
}

static void __clunk_c_bzero(void *to, __clunk_size size)
{
    __clunk_c_memset(to, 0, size);
}

static void __clunk_c_bcopy(const void *from, void *to, __clunk_size size)
{
    __clunk_c_memmove(to, from, size);
}

static int __clunk_c_memcmp(const unsigned char *left, const unsigned char *right,
                            __clunk_size size)
{
    for (__clunk_size at = 0; at < size; at++)
        if (left[at] != right[at])
            return left[at] - right[at];
    return 0;
}

static const void *__clunk_c_memchr(const char *bytes, char wanted, __clunk_size size)
{
    for (__clunk_size at = 0; at < size; at++)
        if (bytes[at] == wanted)
            return bytes + at;
    return 0;
}

static __clunk_size __clunk_c_strnlen(const char *text, __clunk_size limit)
{
    __clunk_size length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

static __clunk_size __clunk_c_strlen(const char *text)
{
    return __clunk_c_strnlen(text, -1);
}

static int __clunk_c_strncmp(const unsigned char *left, const unsigned char *right,
                             __clunk_size limit)
{
    for (__clunk_size at = 0; at < limit; at++)
        if (left[at] != right[at] || !left[at])
            return left[at] - right[at];
    return 0;
}

static int __clunk_c_strcmp(const void *left, const void *right)
{
    return __clunk_c_strncmp(left, right, -1);
}

static char *__clunk_c_stpcpy(char *to, const char *from)
{
    while ((*to = *from++))
        to++;
    return to;
}

static char *__clunk_c_strcpy(char *to, const char *from)
{
    __clunk_c_stpcpy(to, from);
    return to;
}

static char *__clunk_c_strncpy(char *to, const char *from, __clunk_size size)
{
    for (__clunk_size at = 0; at < size; at++)
        to[at] = *from ? *from++ : 0;
    return to;
}

static char *__clunk_c_strncat(char *to, const char *from, __clunk_size limit)
{
    char *end = to + __clunk_c_strlen(to);
    while (limit-- && *from)
        *end++ = *from++;
    *end = 0;
    return to;
}

static char *__clunk_c_strcat(char *to, const char *from)
{
    return __clunk_c_strncat(to, from, -1);
}

static const char *__clunk_c_strchr(const char *text, char wanted)
{
    while (*text && *text != wanted)
        text++;
    return *text == wanted ? text : 0;
}

static const char *__clunk_c_strrchr(const char *text, char wanted)
{
    const char *last = 0;
    do
        last = *text == wanted ? text : last;
    while (*text++);
    return last;
}

static const char *__clunk_c_strstr(const char *text, const char *wanted)
{
    __clunk_size length = __clunk_c_strlen(wanted);
    while (__clunk_c_strncmp((const void *)text, (const void *)wanted, length))
        if (!*text++)
            return 0;
    return text;
}

static __clunk_size __clunk_c_strspn(const char *text, const char *accepted)
{
    __clunk_size length = 0;
    while (text[length] && __clunk_c_strchr(accepted, text[length]))
        length++;
    return length;
}

static __clunk_size __clunk_c_strcspn(const char *text, const char *rejected)
{
    __clunk_size length = 0;
    while (!__clunk_c_strchr(rejected, text[length]))
        length++;
    return length;
}

static const char *__clunk_c_strpbrk(const char *text, const char *wanted)
{
    text += __clunk_c_strcspn(text, wanted);
    return *text ? text : 0;
}

static char *__clunk_c_strtok_r(char *text, const char *separators, char **rest)
{
    text = text ? text : *rest;
    text += __clunk_c_strspn(text, separators);
    char *end = text + __clunk_c_strcspn(text, separators);
    *rest = end + (*end != 0);
    if (*end)
        *end = 0;
    return end > text ? text : 0;
}
