// What each name may do as a macro, over all the definitions it ever had in one compilation.
// clang does not show `#pragma pop_macro`, so which definition is in force cannot be known.
#pragma once

#include "source/lexer.h"
#include "support/map.h"

typedef enum {
    MACRO_EXISTS = 1 << 0,          // Defined, or built into the preprocessor.
    MACRO_TAKES_ARGUMENTS = 1 << 1, // Its expansion may consume the parentheses that follow it.
    MACRO_OPENS_CALL = 1 << 2,      // Its expansion may leave a parenthesis open.
    MACRO_COUNTS = 1 << 3,          // Its expansion may advance __COUNTER__.
    MACRO_CHANGES_NAME = 1 << 4,    // Object-like, and not just `#define stdin stdin`.
    MACRO_CHANGES_CALL = 1 << 5,    // Function-like.
} MacroTrait;

typedef struct {
    Map by_name;
    LIST(struct Macro *) all;
} Macros;

// `line` is a whole #define.
void macros_define(Arena *arena, Macros *macros, const LexemeList *line);
// Passes traits on to the macros that use them. Call it after the last definition.
void macros_finish(Arena *arena, Macros *macros);

// A set of MacroTrait.
unsigned macro_traits(const Macros *macros, const char *name);
