// The state of the race detector, and what its files share.
//
// Note [Series and parallel]
// This is SP-bags with times in place of sets. The elision runs each child to its end, so a child
// and its descendants fill one interval of time. An earlier access is logically parallel to the
// running strand just if it lies in a child that has ended and has not been synced. Those
// children's intervals form a sorted stack, from which a sync pops its frame's.
//
// Each byte remembers its last write and one read. A read replaces the earlier one only if that is
// in series with it: whatever is parallel to the later of two parallel reads, and comes after both,
// is parallel to the earlier too. So a race is found on every byte that has one.
//
// Each thread that runs Cilk code has a Detector of its own, which sees only that thread.
#pragma once

#include "tools/races/table.h"

#include <clunk/races.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define WEAK __attribute__((weak))
#define LIKELY(condition) __builtin_expect(condition, 1)
#define UNLIKELY(condition) __builtin_expect(condition, 0)

// A time in the upper bits. That of an access has the number of its origin in the others.
typedef uint64_t Stamp;
enum { ORIGIN_BITS = 24, TICK = 1 << ORIGIN_BITS };

// An instruction's address, with the number of a Chain above it.
typedef uint64_t Origin;
#ifdef __x86_64__
enum { ADDRESS_BITS = 47 };
#else
enum { ADDRESS_BITS = 48 };
#endif

typedef struct {
    Origin origin;
    uint64_t number;
} CachedOrigin;

typedef struct {
    Stamp start, end; // The end is not in it.
} Interval;

typedef enum { IN_SERIES, IN_PARALLEL, NOT_KNOWN } Relation;

// The spawns that lead to a strand. A recursion appears once.
typedef struct {
    const ClunkToolSite *spawn, *frame;
    unsigned parent; // The chain with number 0 is empty.
    bool is_loop;
} Chain;

typedef struct {
    const ClunkToolSite *site;
    uintptr_t top;                  // Of its C function's part of the stack.
    uintptr_t first_bottom, bottom; // At its first hook, and at its last.
    Stamp entered;
    Stamp switched;    // When its last child began or ended.
    Stamp child_start; // 0 unless a child is running.
    size_t first_interval, first_variable;
    unsigned chain;
    bool is_in_inlet;
    bool extends_interval; // Nothing was recorded between the running child and the last.
} Frame;

typedef struct {
    uintptr_t start, end;
    Stamp born;
    bool is_fixed;    // It lasts as long as its frame.
    const char *name; // NULL if it has none.
    const ClunkToolSite *site;
} Variable;

// NULL is the empty set. Equal lists are one object.
typedef struct LockSet {
    const struct LockSet *others;
    uintptr_t lock;
} LockSet;

typedef struct {
    uintptr_t lock;
    Stamp acquired;
    uintptr_t guess; // The atomic instruction that seemed to acquire it, or 0.
    bool is_shared;  // It protects only reads.
} HeldLock;

typedef struct {
    uintptr_t address;
    size_t size;
    uintptr_t code;
    bool is_write, is_atomic;
} Access;

enum { PAGE_BITS = 12, PAGE_SIZE = 1 << PAGE_BITS, LEAF_BITS = 18 };
enum { ORIGIN_CACHE_BITS = 12, HINT_COUNT = 256, RELATION_COUNT = 256 };

typedef struct {
    // order.c
    Stamp now;
    Stamp parallel_start, parallel_length; // Covers all the intervals.
    Stamp first_end, last_start;
    // Recent results of searches: a time, the epoch and a Relation. Each sync starts an epoch.
    Stamp relations[RELATION_COUNT];
    Stamp epoch;
    bool has_recorded; // Since a child last ended.
    uintptr_t stack_top;
    ARRAY(Interval) intervals;
    ARRAY(Frame) frames;
    size_t running_children;

    // origins.c
    Origin chain_bits; // Of the running strand.
    ARRAY(Chain) chains;
    ARRAY(Origin) origins;
    Table chain_numbers, origin_numbers;

    // variables.c
    ARRAY(Variable) variables;
    unsigned variable_hints[HINT_COUNT]; // By word: the index of the one last found there.

    // locks.c
    ARRAY(HeldLock) held;
    const LockSet *lock_sets[2]; // Those that protect a read, and a write.
    Table lock_set_table, guesses;

    // locked.c
    Table locked_words;
    struct LockedAccess *spare_accesses;

    // views.c
    Table views; // From an address to the size, and the time of the last lookup.
    Slot *last_view;
    Stamp last_lookup;
    Table excused_pairs; // Of instructions, to the start and size of the object they last met in.
    long search_debt;    // See Note [Objects behind views].

    // report.c
    Table settled_pairs; // Of instructions.

    // exits.c
    Table jump_buffers;

    Arena arena;
    CachedOrigin origin_cache[1 << ORIGIN_CACHE_BITS];
    uintptr_t *leaves[1 << (ADDRESS_BITS - LEAF_BITS - PAGE_BITS)]; // See shadow.h.
} Detector;

typedef struct {
    Detector *detector; // NULL until the thread enters a frame.
    Detector *checking; // The same, or NULL while accesses need no check.
    int disabled_count;
    bool is_in_handler;
} Thread;

typedef struct {
    pthread_mutex_t heap_lock; // For the next two.
    Arena heap_arena;
    Table blocks; // From an address to the size, and the code that allocated it.

    pthread_mutex_t report_lock; // For the next three.
    Arena report_arena;
    Table reported_lines;
    struct backtrace_state *symbols;

    void (*handlers[NSIG])(void); // The program's, for signals.
    _Atomic unsigned long race_count;
    _Atomic bool has_asked_for_worker;
    pthread_once_t once;
    pthread_key_t thread_key;
} Process;

#pragma GCC visibility push(hidden)

// detector.c
extern __thread Thread clunk_thread __attribute__((tls_model("initial-exec")));
extern Process clunk_process;
Detector *clunk_create_detector(void);

// order.c
// Call after a change to the intervals, the running children or the Thread.
void clunk_update_checking(Detector *detector);
Relation clunk_search_intervals(Detector *detector, Stamp stamp);
// Whether an inlet is running, and the stamp is from a child of the same frame.
bool clunk_precedes_inlet(const Detector *detector, Stamp stamp);
// Leaves all but `depth` frames, and ends the last one's child unless that started by `time`.
void clunk_unwind(Detector *detector, size_t depth, Stamp time);

// origins.c
unsigned clunk_extend_chain(Detector *detector, const Frame *frame, const ClunkToolSite *spawn);
uint64_t clunk_number_origin(Detector *detector, Origin origin);

// variables.c
// Whatever was recorded for the address before this time was of another object.
Stamp clunk_stack_birth(Detector *detector, uintptr_t address);
const Variable *clunk_find_variable(const Detector *detector, uintptr_t address);

// accesses.c
void clunk_check_access(Detector *detector, const Access *access);
// Reports the two, which are parallel, if they race at the address. Returns false if the earlier
// was of another object.
bool clunk_judge(Detector *detector, const Access *access, uintptr_t address, Stamp earlier,
                 bool was_write);

// locks.c
void clunk_acquire(uintptr_t lock, bool is_shared);
// Returns whether it was held.
bool clunk_release(uintptr_t lock);
// An atomic instruction has changed the word from zero.
void clunk_guess_acquire(Detector *detector, uintptr_t lock, uintptr_t code);
void clunk_drop_guesses(Detector *detector, Stamp since);
const LockSet *clunk_locks_of(Detector *detector, const Access *access);
// Whether one of the locks, which an access held at that time, keeps it apart from this one.
bool clunk_excludes(const Detector *detector, const LockSet *locks, Stamp earlier,
                    const Access *access);

// locked.c
// Checks against the accesses that held locks, and joins them if `locks` is not empty.
void clunk_check_locked(Detector *detector, const Access *access, const LockSet *locks);
void clunk_forget_locked(Detector *detector, uintptr_t start, uintptr_t end);

// heap.c
typedef struct {
    uintptr_t start, size, code; // All 0 for none.
} HeapBlock;
void clunk_note_block(void *block, size_t size, uintptr_t code);
HeapBlock clunk_block_at(uintptr_t start);
// Searches the whole heap, and adds the slots that it had to look at to `cost`.
HeapBlock clunk_block_around(uintptr_t address, long *cost);

// views.c
typedef struct {
    uintptr_t start, size;
} Extent;
// Whether the address is in a reducer that has been looked up since the stamp.
bool clunk_is_last_view(const Detector *detector, uintptr_t address, Stamp earlier);
bool clunk_is_any_view(Detector *detector, uintptr_t address, Stamp earlier);
// Whether the two instructions may be taken to meet behind a view again, without a search.
bool clunk_stays_excused(Detector *detector, const Access *access, uintptr_t address,
                         Stamp earlier);
// Searches, and excuses them if a view leads to the object.
bool clunk_excuse(Detector *detector, const Access *access, Extent object, Stamp earlier);

// report.c
// Settles the pair of instructions, unless the object is a reducer's.
void clunk_report(Detector *detector, const Access *access, uintptr_t address, Stamp earlier,
                  bool was_write);

#pragma GCC visibility pop

// To the running strand, as far as can be told without a search.
ALWAYS_INLINE Relation quick_relation(const Detector *detector, Stamp stamp)
{
    if (stamp - detector->parallel_start >= detector->parallel_length)
        return IN_SERIES;
    if (stamp >= detector->last_start)
        return IN_PARALLEL;
    if (stamp < detector->first_end)
        return IN_PARALLEL;
    Stamp difference = detector->relations[stamp / TICK % RELATION_COUNT] ^
                       ((stamp & -(Stamp)TICK) | detector->epoch);
    return difference <= IN_PARALLEL ? (Relation)difference : NOT_KNOWN;
}

static inline bool is_parallel(Detector *detector, Stamp stamp)
{
    Relation relation = quick_relation(detector, stamp);
    return (relation == NOT_KNOWN ? clunk_search_intervals(detector, stamp) : relation) ==
           IN_PARALLEL;
}

static inline bool is_on_stack(const Detector *detector, uintptr_t address)
{
    // Unlike the frame's address, this costs the caller no prologue.
    return address >= (uintptr_t)__builtin_dwarf_cfa() && address < detector->stack_top;
}

// Says so of a variable that was found lately, without a search.
ALWAYS_INLINE bool is_surely_live(const Detector *detector, uintptr_t address, Stamp stamp)
{
    size_t hint = detector->variable_hints[address / 8 % HINT_COUNT];
    const Variable *variable = &detector->variables.items[hint];
    return hint < detector->variables.count && variable->is_fixed && address >= variable->start &&
           address < variable->end && stamp >= variable->born;
}

static inline bool is_from_dead_stack(Detector *detector, uintptr_t address, Stamp stamp)
{
    return is_on_stack(detector, address) && !is_surely_live(detector, address, stamp) &&
           stamp < clunk_stack_birth(detector, address);
}

static inline CachedOrigin *cache_entry(Detector *detector, Origin origin)
{
    return &detector->origin_cache[hash_word(origin) >> (64 - ORIGIN_CACHE_BITS)];
}

static inline Stamp make_stamp(Detector *detector, uintptr_t code)
{
    Origin origin = detector->chain_bits | code;
    CachedOrigin *cached = cache_entry(detector, origin);
    if (UNLIKELY(cached->origin != origin)) {
        cached->number = clunk_number_origin(detector, origin);
        cached->origin = origin;
    }
    detector->has_recorded = true;
    return detector->now | cached->number;
}

static inline Origin origin_of(const Detector *detector, Stamp stamp)
{
    return detector->origins.items[stamp % TICK];
}

static inline uintptr_t code_of(Origin origin)
{
    return origin & (((Origin)1 << ADDRESS_BITS) - 1);
}

// For locks whose place a library's ABI fixes, and which start as zeros.
typedef bool SpinLock;

static inline void take_spin_lock(SpinLock *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE))
        sched_yield();
}

static inline void release_spin_lock(SpinLock *lock)
{
    __atomic_clear(lock, __ATOMIC_RELEASE);
}

static inline void check_range(const volatile void *start, size_t size, bool is_write,
                               uintptr_t code)
{
    if (clunk_thread.checking)
        clunk_check_access(clunk_thread.checking,
                           &(Access){(uintptr_t)start, size, code, is_write, false});
}
