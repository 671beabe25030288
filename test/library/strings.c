// <string.h>, <ctype.h>, sorting, searching and reading integers.
// RUN: %compare %s
#include <cilk/cilk.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIX(value) (hash = hash * 1000003 + (unsigned long)(value))
#define SIGN(value) (((value) > 0) - ((value) < 0))
#define PLACE(found, text) ((found) ? (char *)(found) - (text) : -1)

static const char *const texts[] = {"",     "banana", "ban",  "  -0x1Fz", "+077", "\xe9t\xe9",
                                    "nana", "0x",     "   -", "99999999999999999999",
                                    "-9223372036854775808"};
enum { TEXTS = sizeof texts / sizeof *texts };

static unsigned long bytes(int i)
{
    unsigned long hash = 0;
    unsigned char buffer[96];
    for (int k = 0; k < 96; k++)
        buffer[k] = (unsigned char)(k * 7 + i);
    memmove(buffer + i % 13, buffer + i % 9, (size_t)i % 41);
    memcpy(buffer + 48 + i % 8, buffer + i % 4 * 4, (size_t)i % 33);
    memset(buffer + 20 + i % 11, i, (size_t)i % 29);
    for (int k = 0; k < 96; k++)
        MIX(buffer[k]);

    float real = (float)i / 3;
    unsigned word;
    const char *text = texts[1], *copy;
    struct { int a[3]; } zeros;
    memcpy(&word, &real, sizeof word);
    memcpy(&copy, &text, sizeof copy);
    memset(&zeros, 0, sizeof zeros);
    MIX(word + (unsigned)zeros.a[i % 3] + (unsigned)copy[i % 6]);
    memcpy(&word, buffer + i % 50, sizeof word);
    MIX(word);
    MIX(SIGN(memcmp(buffer, buffer + 48, (size_t)i % 5)));
    return MIX(PLACE(memchr(buffer, i, 96), (char *)buffer));
}

static unsigned long strings(const char *a, const char *b, int base)
{
    unsigned long hash = strlen(a);
    char buffer[80], *end;
    MIX(SIGN(strcmp(a, b)) + 3 * SIGN(strncmp(a, b, 3)));
    MIX(PLACE(strchr(a, *b), a) + 30 * PLACE(strrchr(a, *b), a));
    MIX(PLACE(strstr(a, b), a) + 30 * PLACE(strpbrk(a, b), a));
    MIX(strspn(a, b) + 30 * strcspn(a, b));
    strncpy(buffer, a, 30);
    MIX(buffer[29]);
    for (char *at = strncat(strcat(strcpy(buffer, b), a), b, 2); *at; at++)
        MIX(*at);
    MIX(strtol(a, &end, base));
    MIX(end - a);
    MIX(strtoul(b, NULL, base));
    return MIX(atoi(b) + labs(atol(a) / 2));
}

static unsigned long formatting(int i, const char *text)
{
    static const char *const formats[] = {"%*.*d|%s", "%-+*.*i|%5.2s", "%#0*.*x|%%%s", "% *.*hhd|%-9s",
                                          "%#*.*o|%s", "%0*.*hu|%.0s",  "%#*.*X|%s"};
    unsigned long hash = 0;
    char buffer[200], *rest;
    int length = snprintf(buffer, 20, formats[i % 7], i % 17 - 6, i % 5 - 2, i % 4 * (i - 60) * 999, text);
    MIX(length);
    MIX(sprintf(buffer + strlen(buffer), " %ld %zu,%c", -(1L << i % 63), (size_t)-i, 'a' + i % 26));
    for (char *word = strtok_r(buffer, ",|", &rest); word; word = strtok_r(NULL, ",|", &rest))
        for (MIX(SIGN(strcasecmp(word, "BaN"))); *word; word++)
            MIX(*word);
    return MIX(div(i - 60, 7).rem + ldiv(i - 60, 7).quot + snprintf(NULL, 0, "%d", i));
}

static unsigned long characters(int c)
{
    unsigned long hash = 0;
    MIX(!!isalpha(c) + 2 * !!isdigit(c) + 4 * !!isspace(c) + 8 * !!ispunct(c));
    MIX(!!(isalnum)(c) + 2 * !!(isupper)(c) + 4 * !!(isxdigit)(c) + 8 * !!(isprint)(c));
    return MIX(toupper(c) + 300 * (tolower)(c));
}

typedef struct {
    char key, order, padding;
} Item;

static int by_key(const void *a, const void *b)
{
    return ((const Item *)a)->key - ((const Item *)b)->key;
}

static unsigned long sorting(int count)
{
    unsigned long hash = 0;
    Item items[121];
    for (int k = 0; k < count; k++)
        items[k] = (Item){(char)((k * 37 + count) % 11 * 2), (char)k};
    qsort(items, (size_t)count, sizeof *items, by_key);
    for (int k = 0; k < count; k++)
        MIX(items[k].order);
    Item key = {(char)(count % 23)};
    return MIX(PLACE(bsearch(&key, items, (size_t)count, sizeof key, by_key), (char *)items));
}

int main(void)
{
    static unsigned long results[TEXTS * TEXTS][4];
    cilk_for (int i = 0; i < TEXTS * TEXTS; i++) {
        results[i][0] = bytes(i);
        results[i][1] = strings(texts[i / TEXTS], texts[i % TEXTS], i % 3 ? 0 : 16);
        results[i][2] = characters(i - 1) ^ formatting(i, texts[i % TEXTS]);
        results[i][3] = sorting(i);
    }
    for (int i = 0; i < TEXTS * TEXTS; i++)
        printf("%d: %lx %lx %lx %lx\n", i, results[i][0], results[i][1], results[i][2],
               results[i][3]);
}
