// The device's half of --schedule=levels. A work-item runs one task as far as its sync, and leaves
// its result or its children's arguments in the group's arrays. See include/clunk/spec.h.

// A program's memory is the same for all of its tasks, so it is what the parameters describe.
#define CLUNK_PARAMETERS \
    ClunkLaunch launch, global ClunkStatus *status, global uchar *memory, \
        CLUNK_TABLE ClunkDirectory *directory, \
        global const ClunkRegion *regions CLUNK_PART_PARAMETERS

typedef struct {
    ClunkLaunch launch;
    global ClunkStatus *status;
    global uchar *memory;
    CLUNK_TABLE ClunkDirectory *directory;
    global const ClunkRegion *regions;

    global uchar *result;                    // The task's own element.
    global uchar *children[CLUNK_ARGUMENTS]; // For each argument, the first child's element.
    uint child_count;

    Pointer locals; // Where the next function keeps the variables whose address it takes.
    uint clock;
    bool stopped;
    CLUNK_ACCESS_STATE;
} Worker;

CLUNK_INLINE void clunk_begin_locals(Worker *w, ulong size)
{
    Pointer start = CLUNK_SHARED_MEMORY ? (Pointer)w->memory : w->launch.pool;
    w->locals = start + get_global_id(0) * size;
}

#define CLUNK_BEGIN_TASK(w, locals_size) \
    (*(w) = (Worker){launch, status, memory, directory, regions}, CLUNK_TAKE_PARTS(w), \
     clunk_begin_locals(w, locals_size))

#define CLUNK_STATUS(w) ((w)->status)
#define CLUNK_HALT(w) ((void)0)

#define clunk_end_task(w) (void)((w)->has_fault && clunk_stop(w, CLUNK_STOP_BAD_ADDRESS, 0))

// Nothing recurses within a task, so the compiler knows how much these can ask for.
CLUNK_INLINE Pointer clunk_reserve_locals(Worker *w, Pointer storage, ulong bytes)
{
    if (storage)
        return storage;
    w->locals += bytes;
    return w->locals - bytes;
}

CLUNK_INLINE void clunk_release_locals(Worker *w, Pointer storage, ulong bytes)
{
    if (storage)
        w->locals -= bytes;
}

#define clunk_has_children(w) ((w)->child_count != 0)

// For the generated code.
#define CHILD(Type, argument) ((global Any_##Type *)w->children[argument])[w->child_count]
#define RESULT(Type) (*(global Any_##Type *)w->result)
