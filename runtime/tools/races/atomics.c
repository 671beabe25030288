// The host compiler replaces each atomic instruction with one of these calls. They are sequentially
// consistent whatever the order, since the program may have threads of its own.
#include "tools/races/detector.h"
#include "tools/races/real.h"

#define ORDER __ATOMIC_SEQ_CST

// A plain read before a swap is an idiom, as in `while (*lock || swap(lock, 1))`. So a swap, and
// the release of a lock, count only as reads: they still race with plain writes.
static void check_atomic(const volatile void *address, size_t size, bool is_write, uintptr_t code)
{
    if (clunk_thread.checking)
        clunk_check_access(clunk_thread.checking,
                           &(Access){(uintptr_t)address, size, code, is_write, true});
}

static void check_store(const volatile void *address, size_t size, bool is_set, uintptr_t code)
{
    check_atomic(address, size, is_set || !clunk_release((uintptr_t)address), code);
}

static void check_swap(const volatile void *address, size_t size, bool was_set, bool is_set,
                       uintptr_t code)
{
    if (!is_set)
        clunk_release((uintptr_t)address);
    check_atomic(address, size, false, code);
    if (is_set && !was_set && clunk_thread.checking)
        clunk_guess_acquire(clunk_thread.checking, (uintptr_t)address, code);
}

#define DEFINE_UPDATE(bits, Word, name) \
    Word __tsan_atomic##bits##_##name(volatile Word *address, Word value, int order) \
    { \
        (void)order; \
        Word old = __atomic_##name(address, value, ORDER); \
        check_store(address, sizeof old, *address, CALLER); \
        return old; \
    }

#define DEFINE_COMPARISON(bits, Word, strength) \
    int __tsan_atomic##bits##_compare_exchange_##strength(volatile Word *address, Word *expected, \
                                                          Word value, int order, int failure) \
    { \
        (void)order, (void)failure; \
        return compare_exchange##bits(address, expected, value, CALLER); \
    }

#define DEFINE_ATOMICS(bits, Word) \
    Word __tsan_atomic##bits##_load(const volatile Word *address, int order) \
    { \
        (void)order; \
        check_atomic(address, sizeof(Word), false, CALLER); \
        return __atomic_load_n(address, ORDER); \
    } \
    void __tsan_atomic##bits##_store(volatile Word *address, Word value, int order) \
    { \
        (void)order; \
        check_store(address, sizeof value, value, CALLER); \
        __atomic_store_n(address, value, ORDER); \
    } \
    Word __tsan_atomic##bits##_exchange(volatile Word *address, Word value, int order) \
    { \
        (void)order; \
        Word old = __atomic_exchange_n(address, value, ORDER); \
        check_swap(address, sizeof old, old, value, CALLER); \
        return old; \
    } \
    static bool compare_exchange##bits(volatile Word *address, Word *expected, Word value, \
                                       uintptr_t code) \
    { \
        bool swaps = __atomic_compare_exchange_n(address, expected, value, false, ORDER, ORDER); \
        check_swap(address, sizeof value, *expected, swaps ? value : *expected, code); \
        return swaps; \
    } \
    Word __tsan_atomic##bits##_compare_exchange_val(volatile Word *address, Word expected, \
                                                    Word value, int order, int failure) \
    { \
        (void)order, (void)failure; \
        compare_exchange##bits(address, &expected, value, CALLER); \
        return expected; \
    } \
    DEFINE_COMPARISON(bits, Word, strong) \
    DEFINE_COMPARISON(bits, Word, weak) \
    DEFINE_UPDATE(bits, Word, fetch_add) \
    DEFINE_UPDATE(bits, Word, fetch_sub) \
    DEFINE_UPDATE(bits, Word, fetch_and) \
    DEFINE_UPDATE(bits, Word, fetch_or) \
    DEFINE_UPDATE(bits, Word, fetch_xor) \
    DEFINE_UPDATE(bits, Word, fetch_nand)

DEFINE_ATOMICS(8, uint8_t)
DEFINE_ATOMICS(16, uint16_t)
DEFINE_ATOMICS(32, uint32_t)
DEFINE_ATOMICS(64, uint64_t)
// These call libatomic.
DEFINE_ATOMICS(128, unsigned __int128)

void __tsan_atomic_thread_fence(int order)
{
    (void)order;
    __atomic_thread_fence(ORDER);
}

void __tsan_atomic_signal_fence(int order)
{
    (void)order;
    __atomic_signal_fence(ORDER);
}
