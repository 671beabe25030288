/* What deterministic random numbers are made from. It needs no library, so the serial elision has
 * it too.
 *
 * Note [Pedigrees]. A strand's pedigree is a hash of its place in the program's series-parallel
 * structure. A draw adds a step to it.
 *
 * - A function, spawned statement or iteration that spawns or has a cilk_for takes one step of its
 *   caller's, and makes a series of *splits* from that. It starts with the first split.
 * - A child goes on with its parent's pedigree, and the parent with its next split.
 * - A cilk_for takes a split as its *origin*, from which each iteration's pedigree follows by its
 *   number. The code after it takes the next split.
 *
 * So a pedigree never has to come back from a child, and it does not matter which spawns fork.
 * compiler/lower/pedigrees.c does the same for a device. */
#ifndef CLUNK_PEDIGREES_H
#define CLUNK_PEDIGREES_H
#pragma GCC system_header

#include <clunk/mixing.h>

#define CLUNK_PEDIGREE_FUNCTION static __inline__ __attribute__((__unused__))

typedef __UINT64_TYPE__ ClunkPedigree;

#ifdef __cplusplus
extern "C" {
#endif
/* The running strand's. Weak, so that all files share one. */
extern __thread ClunkPedigree clunk_pedigree;
__thread ClunkPedigree clunk_pedigree __attribute__((__weak__, __visibility__("default")));
#ifdef __cplusplus
}
#endif

CLUNK_PEDIGREE_FUNCTION ClunkPedigree clunk_mix(ClunkPedigree clunk_bits)
{
    clunk_bits = (clunk_bits ^ clunk_bits >> CLUNK_FIRST_SHIFT) * CLUNK_FIRST_MULTIPLIER;
    clunk_bits = (clunk_bits ^ clunk_bits >> CLUNK_SECOND_SHIFT) * CLUNK_SECOND_MULTIPLIER;
    return clunk_bits ^ clunk_bits >> CLUNK_LAST_SHIFT;
}

/* The device has its own version. The section tells the link that all spawns have to split. */
CLUNK_PEDIGREE_FUNCTION ClunkPedigree clunk_advance_pedigree(unsigned clunk_steps)
{
    __asm__(".pushsection .clunk.draws, \"\"\n.byte 0\n.popsection");
    return clunk_pedigree += clunk_steps * CLUNK_PEDIGREE_STEP;
}

/* ==== For the code that clunkcc writes ==== */

CLUNK_PEDIGREE_FUNCTION void clunk_restore_pedigree(const ClunkPedigree *clunk_later)
{
    clunk_pedigree = *clunk_later;
}

/* Declares `name`, which gives the thread one pedigree now and another at the end of the block. */
#define CLUNK_BORROW_PEDIGREE(name, now, later) \
    ClunkPedigree name \
        __attribute__((__cleanup__(clunk_restore_pedigree), __unused__)) = (later), \
                                                            name##_now \
                                                            __attribute__((__unused__)) = \
                                                                clunk_pedigree = (now)

#define CLUNK_NEXT_SPLIT(splits) clunk_mix(++(splits))
#define CLUNK_SPLIT(splits) (clunk_pedigree = CLUNK_NEXT_SPLIT(splits))

#define CLUNK_BEGIN_SPLITS(splits) \
    ClunkPedigree splits = clunk_mix(clunk_pedigree + CLUNK_PEDIGREE_STEP); \
    CLUNK_BORROW_PEDIGREE(splits##_caller, clunk_mix(splits), clunk_pedigree + CLUNK_PEDIGREE_STEP)

/* The loop's header takes the place of an iteration before the first. */
#define CLUNK_BEGIN_ORIGIN(origin, splits) \
    ClunkPedigree origin = CLUNK_NEXT_SPLIT(splits); \
    CLUNK_BORROW_PEDIGREE(origin##_after, clunk_mix(origin - 1), CLUNK_NEXT_SPLIT(splits))

#define CLUNK_BEGIN_ITERATION(origin) \
    CLUNK_BORROW_PEDIGREE(origin##_header, clunk_mix(origin++), clunk_pedigree)

#endif
