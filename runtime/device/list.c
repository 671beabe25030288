// What `clunkcc --list-devices` runs. It is a program of its own so that OpenCL drivers load as
// they do for a compiled program: in clunkcc, libclang has already chosen the C++ library and an
// LLVM.
#include "device/catalog.h"

#include <stdlib.h>

int main(void)
{
    ClunkCatalog catalog;
    ClunkError error;
    if (!clunk_catalog_load(&catalog, &error)) {
        fprintf(stderr, "clunkcc: error: %s\n", error.message);
        return EXIT_FAILURE;
    }
    clunk_catalog_print(&catalog, "", stdout);
    clunk_catalog_release(&catalog);
    return EXIT_SUCCESS;
}
