#include "device/assembly.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool clunk_has_risky_sums(const char *assembly, size_t size)
{
    return memmem(assembly, size, "dp2a.", 5) || memmem(assembly, size, "dp4a.", 5);
}

// Followed by two digits, the width.
static const char negation[] = "neg.s";

static bool may_choose_extreme(const char *assembly, const char *operand)
{
    static const char *const operations[] = {"max.", "min.", "selp.", "mov."};
    const char *line = operand;
    while (line > assembly && line[-1] != '\n')
        line--;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (memmem(line, (size_t)(operand - line), operations[i], strlen(operations[i])))
            return true;
    return false;
}

// The next negation from `rest` on whose result is at risk, or NULL.
static const char *find_risky(const char *rest)
{
    while ((rest = strstr(rest, negation))) {
        const char *start = rest, *result = rest + strcspn(rest, "%"),
                   *end = result + strlen(result);
        size_t length = strcspn(result, ",");
        rest = result + length;
        const char *width = start + strlen(negation);
        if (strncmp(width, "16", 2) == 0)
            return start;
        if (strncmp(width, "32", 2) != 0)
            continue;
        for (const char *use = rest;
             length && (use = memmem(use, (size_t)(end - use), result, length)); use += length)
            if (!isdigit((unsigned char)use[length]) && may_choose_extreme(start, use))
                return start;
    }
    return NULL;
}

bool clunk_has_risky_negations(const char *assembly)
{
    return find_risky(assembly) != NULL;
}

char *clunk_hide_negations(const char *assembly)
{
    const char *heading = strstr(assembly, ".address_size");
    char *text = NULL;
    size_t size = 0;
    FILE *out = heading ? open_memstream(&text, &size) : NULL;
    if (!out)
        return NULL;
    const char *rest = heading + strcspn(heading, "\n");
    fprintf(out, "%.*s\n.visible .const .s32 clunk_minus_one = -1;", (int)(rest - assembly),
            assembly);
    for (const char *risky; (risky = find_risky(rest));) {
        const char *width = risky + strlen(negation), *operands = width + 2;
        int length = (int)strcspn(operands, ";");
        fprintf(out,
                "%.*s{ .reg .s%.2s m; ld.const.s%.2s m, [clunk_minus_one]; mul.lo.s%.2s%.*s, m; }",
                (int)(risky - rest), rest, width, width, width, length, operands);
        rest = operands + length + (operands[length] == ';');
    }
    bool is_written = fputs(rest, out) >= 0 && !ferror(out);
    if (fclose(out) == 0 && is_written)
        return text;
    free(text);
    return NULL;
}
