// cmocka, with an arena as the state that a group of tests shares.
#pragma once

#include "support/list.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static inline int create_arena(void **state)
{
    *state = arena_create();
    return 0;
}

static inline int destroy_arena(void **state)
{
    arena_destroy(*state);
    return 0;
}

static inline const char *join(Arena *arena, TextList words, const char *separator)
{
    const char *text = "";
    for (size_t i = 0; i < words.count; i++)
        text = arena_format(arena, "%s%s%s", text, i ? separator : "", words.items[i]);
    return text;
}
