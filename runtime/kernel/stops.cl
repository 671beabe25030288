// How a job ends early, under any schedule. The schedule defines its Worker, CLUNK_STATUS, and
// CLUNK_HALT, which tells the other workers.

// Ends the job, and returns whether it is the first to. Whatever is running returns as soon as it
// looks at `stopped`.
CLUNK_INLINE bool clunk_stop(Worker *w, uint reason, ulong address)
{
    // After a fault the task has been computing with nonsense.
    uint cause = w->has_fault ? CLUNK_STOP_BAD_ADDRESS : reason;
    bool is_first = atomic_cmpxchg(&CLUNK_STATUS(w)->stop, CLUNK_RUNNING, cause) == CLUNK_RUNNING;
    if (is_first) {
        CLUNK_STATUS(w)->stop_address = w->has_fault ? w->fault : address;
        CLUNK_STATUS(w)->stop_place = w->fault_place;
        CLUNK_HALT(w);
    }
    w->stopped = true;
    return is_first;
}

#define clunk_unknown_function(w, address) clunk_stop(w, CLUNK_STOP_UNKNOWN_FUNCTION, address)
#define clunk_unreachable(w) clunk_stop(w, CLUNK_STOP_UNREACHABLE, 0)
