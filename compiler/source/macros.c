#include "source/macros.h"

#include <fnmatch.h>

typedef LIST(struct Macro *) MacroList;

// Exists for every name that a definition mentions, too.
typedef struct Macro {
    unsigned traits;
    MacroList users;       // Their bodies mention this name.
    MacroList final_users; // Their bodies end with it.
} Macro;

// -dD does not list the macros that clang computes.
static unsigned builtin_traits(const char *name)
{
    static const char *const operators[] = {"_Pragma", "__pragma", "__identifier",
                                            "__has_*", "__is_*",   "__building_module"};
    if (name[0] != '_')
        return 0;
    if (same_text(name, "__COUNTER__"))
        return MACRO_EXISTS | MACRO_COUNTS;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (fnmatch(operators[i], name, 0) == 0)
            return MACRO_EXISTS | MACRO_TAKES_ARGUMENTS;
    return fnmatch("__[A-Z]*__", name, 0) == 0 ? MACRO_EXISTS : 0;
}

static Macro *find_or_add(Arena *arena, Macros *macros, const char *name)
{
    Macro *macro = map_find_text(&macros->by_name, name);
    if (!macro) {
        macro = NEW(arena, Macro);
        macro->traits = builtin_traits(name);
        map_set_text(arena, &macros->by_name, name, macro);
        LIST_PUSH(arena, macros->all, macro);
    }
    return macro;
}

enum { NAME_INDEX = 2, BODY_INDEX = 3 };

static unsigned traits_of_definition(const LexemeList *line)
{
    unsigned traits = MACRO_EXISTS;
    const char *first = word_at(line, BODY_INDEX);
    if (same_text(first, "(") && !line->items[BODY_INDEX].follows_space)
        traits |= MACRO_CHANGES_CALL | MACRO_TAKES_ARGUMENTS;
    else if (line->count != BODY_INDEX + 1 || !same_text(first, word_at(line, NAME_INDEX)))
        traits |= MACRO_CHANGES_NAME;

    int depth = 0;
    for (size_t i = BODY_INDEX; i < line->count; i++) {
        depth += nesting_change(line->items[i].text);
        depth = depth < 0 ? 0 : depth;
        if (same_text(line->items[i].text, "##"))
            traits |= MACRO_TAKES_ARGUMENTS;
    }
    // A final call, like pasting, can yield the name of a function-like macro.
    if (same_text(LIST_LAST(*line).text, ")"))
        traits |= MACRO_TAKES_ARGUMENTS;
    return depth > 0 ? traits | MACRO_OPENS_CALL : traits;
}

void macros_define(Arena *arena, Macros *macros, const LexemeList *line)
{
    Macro *macro = find_or_add(arena, macros, word_at(line, NAME_INDEX));
    macro->traits |= traits_of_definition(line);
    for (size_t i = BODY_INDEX; i < line->count; i++) {
        if (line->items[i].kind != TOKEN_IDENTIFIER)
            continue;
        Macro *used = find_or_add(arena, macros, line->items[i].text);
        LIST_PUSH(arena, used->users, macro);
        if (i + 1 == line->count)
            LIST_PUSH(arena, used->final_users, macro);
    }
}

static void pass_on(Arena *arena, const MacroList *users, unsigned traits, MacroList *changed)
{
    FOR_EACH (user, *users) {
        if (traits & ~user->traits) {
            user->traits |= traits;
            LIST_PUSH(arena, *changed, user);
        }
    }
}

void macros_finish(Arena *arena, Macros *macros)
{
    MacroList changed = {0};
    FOR_EACH (macro, macros->all)
        LIST_PUSH(arena, changed, macro);
    FOR_EACH (macro, changed) {
        pass_on(arena, &macro->users, macro->traits & (MACRO_OPENS_CALL | MACRO_COUNTS), &changed);
        pass_on(arena, &macro->final_users, macro->traits & MACRO_TAKES_ARGUMENTS, &changed);
    }
}

unsigned macro_traits(const Macros *macros, const char *name)
{
    const Macro *macro = map_find_text(&macros->by_name, name);
    return macro ? macro->traits : builtin_traits(name);
}
