// What a module tells the runtime before main.
#include "abi/dispatch.h"
#include "abi/interposers.h"
#include "jobs/hold.h"
#include "jobs/readiness.h"
#include "os/address_space.h"
#include "os/crashes.h"
#include "os/driver_children.h"
#include "os/driver_random.h"
#include "os/exit_handlers.h"
#include "os/last_thread.h"
#include "policy/history.h"
#include "residency/image.h"
#include "support/error.h"
#include "support/profile.h"
#include "threads/process.h"

#include <clunk/runtime.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

// The runtime keeps pointers into a module's library, which may hold the runtime's own code too.
static void keep_loaded(const ClunkModule *module)
{
    Dl_info place;
    struct link_map *library = NULL;
    if (dladdr1(module, &place, (void **)&library, RTLD_DL_LINKMAP) && *library->l_name)
        dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static void prepare_process(void)
{
    clunk_profile_start();
    clunk_find_generator();
    clunk_find_interposed();
    clunk_find_child_functions();
    clunk_limit_arenas();
    clunk_watch_main_thread();
    clunk_prepare_holds();
    // Their handlers for fork run from the last to the first, which is the order of their locks.
    clunk_prepare_exit_handlers(clunk_begin_exit);
    clunk_prepare_readiness();
    clunk_prepare_history();
    clunk_prepare_threads();
    clunk_prepare_dispatch();
}

void clunk_register(ClunkModule *module)
{
    if (module->clunk_format != CLUNK_MODULE_FORMAT)
        clunk_die(
            "this program has a module of format %u, but its runtime library reads format %u; "
            "compile it again",
            module->clunk_format, CLUNK_MODULE_FORMAT);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    keep_loaded(module);
    pthread_once(&once, prepare_process);
    clunk_explain_crashes();
    for (const ClunkStaticLocal *local = module->clunk_statics; local < module->clunk_statics_end;
         local++)
        if (local->clunk_module == module)
            module->clunk_objects[local->clunk_index].clunk_address = local->clunk_address;
    for (unsigned i = 0; i < module->clunk_object_count; i++) {
        const ClunkObject *object = &module->clunk_objects[i];
        if (object->clunk_size && object->clunk_address)
            clunk_register_object((const void *)object->clunk_address, object->clunk_size);
    }
}
