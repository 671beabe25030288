// <ctype.h>. glibc's macros call the first three functions, and the masks are its own.

extern struct ClunkCharacters clunk_characters;

static const unsigned short **__clunk_c___ctype_b_loc(void)
{
    return &clunk_characters.classes;
}

static const int **__clunk_c___ctype_tolower_loc(void)
{
    return &clunk_characters.lower;
}

static const int **__clunk_c___ctype_toupper_loc(void)
{
    return &clunk_characters.upper;
}

static int __clunk_map_character(const int *table, int character)
{
    unsigned index = character + CLUNK_NEGATIVE_CHARACTERS;
    return index < CLUNK_CHARACTERS ? table[index] : character;
}

static int __clunk_c_tolower(int character)
{
    return __clunk_map_character(clunk_characters.lower_table, character);
}

static int __clunk_c_toupper(int character)
{
    return __clunk_map_character(clunk_characters.upper_table, character);
}

static int __clunk_classes_of(int character)
{
    return clunk_characters.class_table[character + CLUNK_NEGATIVE_CHARACTERS];
}

static int __clunk_c_isblank(int character)
{
    return __clunk_classes_of(character) & 0x1;
}

static int __clunk_c_iscntrl(int character)
{
    return __clunk_classes_of(character) & 0x2;
}

static int __clunk_c_ispunct(int character)
{
    return __clunk_classes_of(character) & 0x4;
}

static int __clunk_c_isalnum(int character)
{
    return __clunk_classes_of(character) & 0x8;
}

static int __clunk_c_isupper(int character)
{
    return __clunk_classes_of(character) & 0x100;
}

static int __clunk_c_islower(int character)
{
    return __clunk_classes_of(character) & 0x200;
}

static int __clunk_c_isalpha(int character)
{
    return __clunk_classes_of(character) & 0x400;
}

static int __clunk_c_isdigit(int character)
{
    return __clunk_classes_of(character) & 0x800;
}

static int __clunk_c_isxdigit(int character)
{
    return __clunk_classes_of(character) & 0x1000;
}

static int __clunk_c_isspace(int character)
{
    return __clunk_classes_of(character) & 0x2000;
}

static int __clunk_c_isprint(int character)
{
    return __clunk_classes_of(character) & 0x4000;
}

static int __clunk_c_isgraph(int character)
{
    return __clunk_classes_of(character) & 0x8000;
}

static int __clunk_c_strncasecmp(const unsigned char *left, const unsigned char *right,
                                 __clunk_size limit)
{
    for (__clunk_size at = 0; at < limit; at++) {
        int difference = __clunk_c_tolower(left[at]) - __clunk_c_tolower(right[at]);
        if (difference || !left[at])
            return difference;
    }
    return 0;
}

static int __clunk_c_strcasecmp(const void *left, const void *right)
{
    return __clunk_c_strncasecmp(left, right, -1);
}
