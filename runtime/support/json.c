#include "support/json.h"

#include "support/error.h"

#include <errno.h>
#include <locale.h>
#include <string.h>

void clunk_json_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < ' ' || *byte == '"' || *byte == '\\')
            fprintf(out, "\\u%04x", *byte);
        else
            fputc(*byte, out);
    }
    fputc('"', out);
}

void clunk_json_save(const char *path, void (*print)(FILE *out))
{
    FILE *out = fopen(path, "we");
    bool saved = false;
    if (out) {
        locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
        locale_t previous = uselocale(plain);
        print(out);
        uselocale(previous);
        if (plain)
            freelocale(plain);
        saved = !ferror(out);
        saved &= fclose(out) == 0;
    }
    if (!saved)
        clunk_warn("cannot write '%s': %s", path, strerror(errno));
}
