// The C library's hidden state, which the host lends to a job that names it. Both the device
// library and runtime/jobs/library_state.h read this, so it has no directives.

// glibc's default generator: an additive one, whose table follows its type and position.
enum { CLUNK_RANDOM_DEGREE = 31, CLUNK_RANDOM_SEPARATION = 3 };
enum { CLUNK_RANDOM_TYPE = 3, CLUNK_RANDOM_TYPES = 5 };

struct ClunkRandom {
    int lock[2];
    unsigned position; // Times CLUNK_RANDOM_TYPES, plus the type.
    unsigned table[CLUNK_RANDOM_DEGREE];
};

// The current locale's tables, for characters from -128 on.
enum { CLUNK_NEGATIVE_CHARACTERS = 128, CLUNK_CHARACTERS = 384 };

struct ClunkCharacters {
    const unsigned short *classes;
    const int *lower, *upper;
    unsigned short class_table[CLUNK_CHARACTERS];
    int lower_table[CLUNK_CHARACTERS], upper_table[CLUNK_CHARACTERS];
};
