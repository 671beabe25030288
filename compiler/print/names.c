#include "print/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static bool is_taken(const Scope *scope, const char *name)
{
    return scope && (map_find_text(&scope->taken, name) || is_taken(scope->outer, name));
}

static const char *stem_of(Arena *arena, const char *name)
{
    if (!name)
        return "t";
    name += strspn(name, "_");
    char *stem = arena_format(arena, "%s%s_", isalpha((unsigned char)*name) ? "" : "v", name);
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    return stem;
}

const char *claim_name(Scope *scope, const char *name)
{
    const char *stem = stem_of(scope->arena, name);
    // The stem's entry counts its uses, so that the search does not start over each time.
    const char *key = arena_format(scope->arena, "#%s", stem);
    unsigned *uses = map_find_text(&scope->taken, key);
    if (!uses)
        map_set_text(scope->arena, &scope->taken, key, uses = NEW(scope->arena, unsigned));
    const char *claimed = NULL;
    do {
        ++*uses;
        claimed = name && *uses == 1
                      ? stem
                      : arena_format(scope->arena, "%s%u%s", stem, *uses, name ? "_" : "");
    } while (is_taken(scope, claimed));
    map_set_text(scope->arena, &scope->taken, claimed, uses);
    return claimed;
}
