// The host compiler replaces each atomic instruction with one of these calls. They are sequentially
// consistent whatever the order, since the program may have threads of its own.
#include "tools/races/detector.h"
#include "tools/races/real.h"

#define ORDER __ATOMIC_SEQ_CST

typedef enum { LOADS, UPDATES, SETS_FROM_ZERO, CLEARS } Effect;

static void check_atomic(const volatile void *address, size_t size, Effect effect, uintptr_t code)
{
    Detector *detector = clunk_thread.checking;
    if (effect == CLEARS)
        clunk_release((uintptr_t)address);
    if (!detector)
        return;
    clunk_check_access(detector, &(Access){(uintptr_t)address, size, code, effect != LOADS, true});
    if (effect == SETS_FROM_ZERO)
        clunk_guess_acquire(detector, (uintptr_t)address, code);
}

static Effect effect_of_swap(bool was_set, bool is_set)
{
    if (!is_set)
        return CLEARS;
    return was_set ? UPDATES : SETS_FROM_ZERO;
}

#define DEFINE_UPDATE(bits, Word, name) \
    Word __tsan_atomic##bits##_##name(volatile Word *address, Word value, int order) \
    { \
        (void)order; \
        Word old = __atomic_##name(address, value, ORDER); \
        check_atomic(address, sizeof old, *address ? UPDATES : CLEARS, CALLER); \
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
        check_atomic(address, sizeof(Word), LOADS, CALLER); \
        return __atomic_load_n(address, ORDER); \
    } \
    void __tsan_atomic##bits##_store(volatile Word *address, Word value, int order) \
    { \
        (void)order; \
        check_atomic(address, sizeof value, value ? UPDATES : CLEARS, CALLER); \
        __atomic_store_n(address, value, ORDER); \
    } \
    Word __tsan_atomic##bits##_exchange(volatile Word *address, Word value, int order) \
    { \
        (void)order; \
        Word old = __atomic_exchange_n(address, value, ORDER); \
        check_atomic(address, sizeof old, effect_of_swap(old, value), CALLER); \
        return old; \
    } \
    static bool compare_exchange##bits(volatile Word *address, Word *expected, Word value, \
                                       uintptr_t code) \
    { \
        bool swaps = __atomic_compare_exchange_n(address, expected, value, false, ORDER, ORDER); \
        check_atomic(address, sizeof value, swaps ? effect_of_swap(*expected, value) : LOADS, \
                     code); \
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
