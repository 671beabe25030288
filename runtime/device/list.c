#include "device/list.h"

#include "device/catalog.h"

bool clunk_device_list(FILE *out, ClunkError *error)
{
    ClunkCatalog catalog;
    if (!clunk_catalog_load(&catalog, error))
        return false;
    clunk_catalog_print(&catalog, "", out);
    clunk_catalog_release(&catalog);
    return true;
}
