/* Monoids that do not commute, so that any departure from the serial order shows. */
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *bytes;
    size_t length;
} String;

static inline void empty_string(void *view)
{
    *(String *)view = (String){NULL, 0};
}

static inline void append_bytes(String *string, const char *bytes, size_t length)
{
    string->bytes = realloc(string->bytes, string->length + length + 1);
    if (length)
        memcpy(string->bytes + string->length, bytes, length);
    string->bytes[string->length += length] = 0;
}

static inline void append(String *string, const char *text)
{
    append_bytes(string, text, strlen(text));
}

static inline void join_strings(void *left, void *right)
{
    String *rest = right;
    append_bytes(left, rest->bytes, rest->length);
    free(rest->bytes);
}

typedef String cilk_reducer(empty_string, join_strings) Text;

/* x -> a * x + b on 32 bits, with a in the upper half. It is a scalar, and so may be copied. */
typedef unsigned long Affine;

#define AFFINE(a, b) ((Affine)(unsigned)(a) << 32 | (unsigned)(b))
#define IDENTITY AFFINE(1, 0)

static inline Affine compose(Affine first, Affine second)
{
    return AFFINE((first >> 32) * (second >> 32), first * (second >> 32) + second);
}

static inline Affine step(int i)
{
    return AFFINE(2 * i + 3, i * i + 1);
}

static inline void start_affine(void *view)
{
    *(Affine *)view = IDENTITY;
}

static inline void join_affine(void *left, void *right)
{
    *(Affine *)left = compose(*(Affine *)left, *(Affine *)right);
}

typedef Affine cilk_reducer(start_affine, join_affine) Chain;
