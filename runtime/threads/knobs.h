#pragma once
#include <stdlib.h>
#define KNOB(name, usual) \
    ({ \
        static long value = -1; \
        if (value < 0) \
            value = getenv("K_" #name) ? atol(getenv("K_" #name)) : (usual); \
        (unsigned long)value; \
    })
