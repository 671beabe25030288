#include "ir/primitives.h"

#include "support/list.h"

#include <string.h>

static const Primitive primitives[] = {
#define X(identifier, name, kind, effects) {#name, PRIMITIVE_##kind, effects},
    PRIMITIVES(X)
#undef X
};

const Primitive *primitive(PrimitiveName name)
{
    return &primitives[name];
}

const Primitive *find_primitive(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (strcmp(primitives[i].name, name) == 0)
            return &primitives[i];
    return NULL;
}
