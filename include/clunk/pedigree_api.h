/* Deterministic random numbers and pedigrees. A part of <cilk/cilk_api.h>. */
#ifndef CLUNK_PEDIGREE_API_H
#define CLUNK_PEDIGREE_API_H
#pragma GCC system_header

#include <clunk/pedigrees.h>

typedef struct __cilkrts_pedigree {
    ClunkPedigree rank;
    struct __cilkrts_pedigree *parent;
} __cilkrts_pedigree;

extern __cilkrts_pedigree clunk_root_pedigree;
__cilkrts_pedigree clunk_root_pedigree __attribute__((__weak__, __visibility__("default")));

extern ClunkPedigree clunk_dprand_seed;
ClunkPedigree clunk_dprand_seed __attribute__((__weak__, __visibility__("default")));

CLUNK_PEDIGREE_FUNCTION void __cilkrts_dprand_set_seed(ClunkPedigree __seed)
{
    clunk_dprand_seed = clunk_mix(__seed);
}

CLUNK_PEDIGREE_FUNCTION void __cilkrts_init_dprng(void)
{
}

CLUNK_PEDIGREE_FUNCTION ClunkPedigree __cilkrts_get_dprand(void)
{
    return clunk_mix(clunk_advance_pedigree(1) + clunk_dprand_seed);
}

/* One rank stands for the whole path from the root. */
CLUNK_PEDIGREE_FUNCTION __cilkrts_pedigree __cilkrts_get_pedigree(void)
{
    __cilkrts_pedigree __leaf;
    __leaf.rank = clunk_advance_pedigree(0);
    __leaf.parent = &clunk_root_pedigree;
    return __leaf;
}

/* These have the results that they have in Cilk Plus. */
CLUNK_PEDIGREE_FUNCTION int __cilkrts_get_worker_rank(ClunkPedigree *__rank)
{
    *__rank = clunk_advance_pedigree(0);
    return 0;
}

CLUNK_PEDIGREE_FUNCTION int __cilkrts_bump_worker_rank(void)
{
    clunk_advance_pedigree(1);
    return 0;
}

CLUNK_PEDIGREE_FUNCTION int __cilkrts_bump_loop_rank(void)
{
    return 0; /* Each iteration has its own pedigree anyway. */
}

#endif
