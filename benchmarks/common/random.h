/* Pseudo-random numbers that are the same everywhere. */
#pragma once

/* Number `index` of the SplitMix64 sequence that starts at `seed`. */
static inline unsigned long mix(unsigned long seed, int index)
{
    unsigned long z = seed + index * 0x9e3779b97f4a7c15ul;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
    z = (z ^ z >> 27) * 0x94d049bb133111ebul;
    return z ^ z >> 31;
}

/* Fills an array with numbers from -1 up to 1. */
static inline void fill_randomly(float *numbers, int count, unsigned long seed)
{
    for (int i = 0; i < count; i++)
        numbers[i] = (int)(mix(seed, i) >> 40) * 0x1p-23f - 1;
}
