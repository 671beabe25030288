// Accesses that hold locks. One read and one write no longer stand for all the others, so each
// word has a list of them, with an entry for each set of locks (Cheng and others' ALL-SETS).
#include "tools/races/detector.h"

// Without a limit, a word that is read under each of many locks would take quadratic time.
enum { WORD = 8, MAX_LOCK_SETS = 8 };

typedef struct LockedAccess {
    struct LockedAccess *next;
    const LockSet *locks;
    Stamp stamp;
    uint8_t bytes; // A bit for each of the word's.
    bool is_write;
} LockedAccess;

static uint8_t bytes_within(uintptr_t word, uintptr_t start, uintptr_t end)
{
    unsigned first = start > word ? (unsigned)(start - word) : 0;
    unsigned stop = end < word + WORD ? (unsigned)(end - word) : WORD;
    return (uint8_t)((1U << stop) - (1U << first));
}

static void remove_first(Detector *detector, LockedAccess **link)
{
    LockedAccess *entry = *link;
    *link = entry->next;
    entry->next = detector->spare_accesses;
    detector->spare_accesses = entry;
}

// Returns false if the entry turns out to be of an object that is gone.
static bool check_entry(Detector *detector, const Access *access, uintptr_t address,
                        const LockedAccess *entry)
{
    if ((entry->is_write || access->is_write) &&
        !clunk_excludes(detector, entry->locks, entry->stamp, access))
        return clunk_judge(detector, access, address, entry->stamp, entry->is_write);
    return !is_from_dead_stack(detector, address, entry->stamp);
}

static void check_word(Detector *detector, const Access *access, uintptr_t word,
                       LockedAccess **list, LockedAccess own)
{
    bool is_covered = !own.locks;
    unsigned peer_count = 0;
    LockedAccess **link = list;
    while (*link) {
        const LockedAccess *entry = *link;
        unsigned common = entry->bytes & own.bytes;
        bool is_peer = entry->is_write == own.is_write && entry->bytes == own.bytes, stays = true;
        if (common && is_parallel(detector, entry->stamp)) {
            stays = check_entry(detector, access, word + (unsigned)__builtin_ctz(common), entry);
            is_covered |= stays && is_peer && entry->locks == own.locks;
        } else if (is_peer && own.locks) {
            stays = entry->locks != own.locks && peer_count < MAX_LOCK_SETS / 2;
        }
        peer_count += stays && is_peer;
        if (stays)
            link = &(*link)->next;
        else
            remove_first(detector, link);
    }
    if (is_covered || peer_count >= MAX_LOCK_SETS)
        return;
    LockedAccess *entry = detector->spare_accesses;
    if (entry)
        detector->spare_accesses = entry->next;
    else
        entry = clunk_arena_take(&detector->arena, sizeof *entry);
    *entry = own;
    entry->stamp = make_stamp(detector, access->code);
    *link = entry;
}

void clunk_check_locked(Detector *detector, const Access *access, const LockSet *locks)
{
    uintptr_t start = access->address, end = start + access->size;
    for (uintptr_t word = start - start % WORD; word < end; word += WORD) {
        Slot *slot = locks ? clunk_table_add(&detector->arena, &detector->locked_words, word, 0)
                           : clunk_table_find(&detector->locked_words, word, 0);
        if (!slot)
            continue;
        LockedAccess *list = (LockedAccess *)slot->value;
        check_word(detector, access, word, &list,
                   (LockedAccess){.locks = locks,
                                  .bytes = bytes_within(word, start, end),
                                  .is_write = access->is_write});
        slot->value = (uintptr_t)list;
    }
}

void clunk_forget_locked(Detector *detector, uintptr_t start, uintptr_t end)
{
    for (uintptr_t word = start - start % WORD; word < end; word += WORD) {
        Slot *slot = clunk_table_find(&detector->locked_words, word, 0);
        if (!slot)
            continue;
        for (LockedAccess *list = (LockedAccess *)slot->value; list;)
            remove_first(detector, &list);
        clunk_table_remove(&detector->locked_words, slot);
    }
}
