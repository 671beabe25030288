/* The constants of SplitMix64, from which the host and a device make the same pedigrees. */
#ifndef CLUNK_MIXING_H
#define CLUNK_MIXING_H
#pragma GCC system_header

#define CLUNK_PEDIGREE_STEP 0x9e3779b97f4a7c15u
#define CLUNK_FIRST_MULTIPLIER 0xbf58476d1ce4e5b9u
#define CLUNK_SECOND_MULTIPLIER 0x94d049bb133111ebu

enum { CLUNK_FIRST_SHIFT = 30, CLUNK_SECOND_SHIFT = 27, CLUNK_LAST_SHIFT = 31 };

#endif
