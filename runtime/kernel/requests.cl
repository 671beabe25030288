// What only the host can do, such as printing, is recorded for it to replay when the job is over.
// The order of the exchanges agrees with the program's, wherever that has one.

CLUNK_INLINE void clunk_request(Worker *w, uint kind, ulong first, ulong second, ulong third,
                                ulong fourth)
{
    // The host would choke on what a task has computed from a faulty read.
    if (clunk_has_faulted(w))
        clunk_stop(w, CLUNK_STOP_BAD_ADDRESS, w->fault);
    ClunkBlock block = clunk_allocate(w, sizeof(ClunkRequest));
    if (w->stopped)
        return;
    ClunkBlock link = atomic_xchg(&CLUNK_STATUS(w)->last_request, block);
    *CLUNK_IN_POOL(ClunkRequest, w, block) =
        (ClunkRequest){link, kind, {first, second, third, fourth}};
}

// After a request that ends the program.
#define clunk_end_program(w) clunk_stop(w, CLUNK_STOP_EXIT, 0)
#define clunk_unsupported_format(w) clunk_stop(w, CLUNK_STOP_FORMAT, 0)
