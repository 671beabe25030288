// Random numbers, in glibc's sequences. Tasks and the host draw from one stream.

extern struct ClunkRandom clunk_random;

static int __clunk_draw(void)
{
    unsigned rear = clunk_random.position / CLUNK_RANDOM_TYPES;
    unsigned front = (rear + CLUNK_RANDOM_SEPARATION) % CLUNK_RANDOM_DEGREE;
    clunk_random.position =
        (rear + 1) % CLUNK_RANDOM_DEGREE * CLUNK_RANDOM_TYPES + CLUNK_RANDOM_TYPE;
    return (clunk_random.table[front] += clunk_random.table[rear]) >> 1;
}

static int __clunk_c_rand(void)
{
    __clunk_c_Cilk_lock(clunk_random.lock);
    int number = __clunk_draw();
    __clunk_c_Cilk_unlock(clunk_random.lock);
    return number;
}

static long __clunk_c_random(void)
{
    return __clunk_c_rand();
}

// The table is filled by the "minimal standard" generator, and then stirred.
static void __clunk_c_srand(unsigned seed)
{
    enum { modulus = 2147483647, multiplier = 16807 };
    __clunk_c_Cilk_lock(clunk_random.lock);
    long word = seed ? (int)seed : 1;
    for (int i = 0; i < CLUNK_RANDOM_DEGREE; i++) {
        clunk_random.table[i] = word;
        word = (word * multiplier % modulus + modulus) % modulus;
    }
    clunk_random.position = CLUNK_RANDOM_TYPE;
    for (int draw = 0; draw < 10 * CLUNK_RANDOM_DEGREE; draw++)
        __clunk_draw();
    __clunk_c_Cilk_unlock(clunk_random.lock);
}

static void __clunk_c_srandom(unsigned seed)
{
    __clunk_c_srand(seed);
}

static int __clunk_c_rand_r(unsigned *seed)
{
    unsigned state = *seed, number = 0;
    for (int step = 0; step < 3; step++) {
        state = state * 1103515245 + 12345;
        number = number << 10 ^ (state >> 16 & (step ? 1023 : 2047));
    }
    *seed = state;
    return number;
}

// See compiler/lower/pedigrees.c.
static unsigned long __clunk_c_clunk_advance_pedigree(unsigned steps)
{
    return __clunk_advance_pedigree(steps);
}
