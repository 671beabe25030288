// Checks loads and stores, for which the host compiler calls ThreadSanitizer's hooks.
#include "tools/races/real.h"
#include "tools/races/shadow.h"

bool clunk_judge(Detector *detector, const Access *access, uintptr_t address, Stamp earlier,
                 bool was_write)
{
    if (clunk_is_last_view(detector, address, earlier) ||
        is_from_dead_stack(detector, address, earlier))
        return false;
    if (clunk_precedes_inlet(detector, earlier))
        return true;
    uintptr_t other = code_of(origin_of(detector, earlier));
    if (clunk_table_find(&detector->settled_pairs, access->code, other) ||
        clunk_stays_excused(detector, access, address, earlier))
        return true;
    if (clunk_is_any_view(detector, address, earlier))
        return false;
    clunk_report(detector, access, address, earlier, was_write);
    return true;
}

// `stamp` is 0 if the access is to be recorded elsewhere.
static void check_cell(Detector *detector, const Access *access, ShadowPage page, uintptr_t address,
                       Stamp stamp)
{
    Stamp *write = write_stamp(page, address), *read = read_stamp(page, address);
    bool keeps_write = false;
    if (is_parallel(detector, *write)) {
        if (!clunk_judge(detector, access, address, *write, true))
            *write = 0;
        else // The next child is in series with an inlet, but not with the child that it follows.
            keeps_write = clunk_precedes_inlet(detector, *write);
    }
    bool keeps_read = is_parallel(detector, *read);
    if (keeps_read && (access->is_write ? !clunk_judge(detector, access, address, *read, false)
                                        : is_from_dead_stack(detector, address, *read))) {
        *read = 0;
        keeps_read = false;
    }
    if (stamp && !(access->is_write ? keeps_write : keeps_read))
        *(access->is_write ? write : read) = stamp;
}

void clunk_check_access(Detector *detector, const Access *access)
{
    clunk_thread.checking = NULL; // The calls that a report makes are not the program's.
    const LockSet *locks =
        access->is_atomic || detector->held.count ? clunk_locks_of(detector, access) : NULL;
    Stamp stamp = locks ? 0 : make_stamp(detector, access->code);
    uintptr_t end = access->address + access->size;
    for (uintptr_t start = access->address, stop; start < end; start = stop) {
        stop = end_within_page(start, end);
        ShadowPage *page = clunk_prepare_page(detector, start, stop);
        for (uintptr_t cell = start; cell < stop; cell += 1U << cell_shift(*page))
            check_cell(detector, access, *page, cell, stamp);
        if (locks)
            *page |= access->is_write ? HAS_LOCKED_WRITES : HAS_LOCKED_READS;
        if (locks || *page & conflicting_flags(access->is_write))
            clunk_check_locked(
                detector,
                &(Access){start, stop - start, access->code, access->is_write, access->is_atomic},
                locks);
    }
    clunk_thread.checking = detector;
}

// ==== Short cuts ====
// Each handles the commonest cases that are left, and passes the rest on by a tail call.

__attribute__((noinline)) static void check_anything(uintptr_t address, size_t size, bool is_write,
                                                     uintptr_t code)
{
    clunk_check_access(clunk_thread.checking, &(Access){address, size, code, is_write, false});
}

// The access holds no lock, and fills whole cells of a page whose locked accesses cannot conflict.
__attribute__((noinline)) static void check_cells(uintptr_t address, size_t size, bool is_write,
                                                  uintptr_t code, ShadowPage page)
{
    Detector *detector = clunk_thread.checking;
    Stamp *write = write_stamp(page, address), *read = read_stamp(page, address);
    for (size_t i = 0; i < size >> cell_shift(page); i++) {
        if (is_parallel(detector, write[i]))
            return check_anything(address, size, is_write, code);
        if (!is_parallel(detector, read[i]))
            (is_write ? write : read)[i] = make_stamp(detector, code);
        else if (is_write ||
                 is_from_dead_stack(detector, address + (i << cell_shift(page)), read[i]))
            return check_anything(address, size, is_write, code);
    }
}

// Likewise, for one cell or two that have the same stamps. It makes no call but tail calls, and so
// needs no registers saved.
ALWAYS_INLINE void check_alike(Detector *detector, uintptr_t address, size_t size, bool is_write,
                               uintptr_t code, ShadowPage page, unsigned shift)
{
    Stamp *write = (Stamp *)(page & ~(uintptr_t)PAGE_FLAGS) + (address % PAGE_SIZE >> shift);
    Stamp *read = write + (PAGE_SIZE >> shift), *own = is_write ? write : read;
    size_t last = (size >> shift) - 1;
    if (UNLIKELY(write[last] != *write || read[last] != *read ||
                 quick_relation(detector, *write) != IN_SERIES))
        return check_cells(address, size, is_write, code, page);
    if (!is_write && *read >= detector->now)
        return;
    Relation relation = quick_relation(detector, *read);
    if (!is_write && relation == IN_PARALLEL &&
        (!is_on_stack(detector, address) || is_surely_live(detector, address, *read)))
        return;
    if (UNLIKELY(relation != IN_SERIES))
        return check_cells(address, size, is_write, code, page);
    if (is_write && *write >= detector->now)
        return;
    const CachedOrigin *cached = cache_entry(detector, detector->chain_bits | code);
    if (UNLIKELY(cached->origin != (detector->chain_bits | code)))
        return check_cells(address, size, is_write, code, page);
    detector->has_recorded = true;
    own[0] = own[last] = detector->now | cached->number;
}

ALWAYS_INLINE void check(uintptr_t address, size_t size, bool is_write, uintptr_t code)
{
    Detector *detector = clunk_thread.checking;
    if (!detector)
        return;
    const ShadowPage *found = find_page(detector, address);
    if (UNLIKELY(!found || !*found || address % size || detector->held.count))
        return check_anything(address, size, is_write, code);
    unsigned shift = (unsigned)__builtin_ctzl(size);
    unsigned flags = *found & (CELL_SHIFT_MASK | conflicting_flags(is_write));
    if (LIKELY(shift <= WIDEST_SHIFT && flags == shift))
        return check_alike(detector, address, size, is_write, code, *found, shift);
    if (flags + 1 == shift)
        return check_alike(detector, address, size, is_write, code, *found, shift - 1);
    return flags < shift ? check_cells(address, size, is_write, code, *found)
                         : check_anything(address, size, is_write, code);
}

// ==== Hooks ====

#define DEFINE_HOOK(name, size, is_write) \
    void __tsan_##name(void *address) \
    { \
        check((uintptr_t)address, size, is_write, CALLER); \
    }

#define DEFINE_HOOKS(size) \
    DEFINE_HOOK(read##size, size, false) \
    DEFINE_HOOK(write##size, size, true) \
    void __tsan_unaligned_read##size(void *) __attribute__((alias("__tsan_read" #size))); \
    void __tsan_unaligned_write##size(void *) __attribute__((alias("__tsan_write" #size)));

DEFINE_HOOKS(1)
DEFINE_HOOKS(2)
DEFINE_HOOKS(4)
DEFINE_HOOKS(8)
DEFINE_HOOKS(16)
DEFINE_HOOK(vptr_read, sizeof(void *), false)

void __tsan_vptr_update(void **address, void *value)
{
    check_range(address, sizeof value, *address != value, CALLER);
}

void __tsan_read_range(void *address, size_t size)
{
    check_range(address, size, false, CALLER);
}

void __tsan_write_range(void *address, size_t size)
{
    check_range(address, size, true, CALLER);
}

// Each instrumented file calls this. A thread's detector starts with its first frame.
void __tsan_init(void)
{
}

// Pairs of these two may nest.
void __cilksan_disable_checking(void)
{
    clunk_thread.disabled_count++;
    clunk_thread.checking = NULL;
}

void __cilksan_enable_checking(void)
{
    clunk_thread.disabled_count -= clunk_thread.disabled_count > 0;
    if (clunk_thread.detector)
        clunk_update_checking(clunk_thread.detector);
}

bool __cilksan_is_checking_enabled(void)
{
    return clunk_thread.disabled_count == 0;
}
