// Operations on floats that a device may lack, or round otherwise than the host does. OpenCL allows
// a float's quotient an error of 2.5 units in the last place, and its square root 3. Those of
// doubles are always exact.

#if defined CLUNK_INEXACT_DIVISION || !defined cl_khr_fp64

enum { CLUNK_FRACTION_BITS = 23, CLUNK_FLOAT_BIAS = 127, CLUNK_SPARE_BITS = 3 };
#define CLUNK_LEADING_BIT (1u << CLUNK_FRACTION_BITS)
#define CLUNK_FLOAT_SIGN 0x80000000u
#define CLUNK_FLOAT_INFINITY 0x7f800000u

// Neither zero, infinite nor a NaN.
CLUNK_INLINE bool clunk_is_regular(float x)
{
    return (as_uint(x) & ~CLUNK_FLOAT_SIGN) - 1 < CLUNK_FLOAT_INFINITY - 1;
}

// These two take a regular float apart as if the exponent had no lower limit. It has its bias.
CLUNK_INLINE int clunk_exponent(float x)
{
    uint bits = as_uint(x) & ~CLUNK_FLOAT_SIGN;
    return bits < CLUNK_LEADING_BIT ? 9 - (int)clz(bits) : (int)(bits >> CLUNK_FRACTION_BITS);
}

CLUNK_INLINE uint clunk_significand(float x)
{
    return (as_uint(x) << max(1 - clunk_exponent(x), 0)) % CLUNK_LEADING_BIT + CLUNK_LEADING_BIT;
}

#endif

#ifdef CLUNK_INEXACT_DIVISION

// To the nearest, and ties to even. The significand has its leading bit, and spare ones at the end
// of which the last is set if anything nonzero follows.
CLUNK_INLINE float clunk_round_float(uint sign, int exponent, uint significand)
{
    uint dropped = min(CLUNK_SPARE_BITS + max(1 - exponent, 0), 31);
    uint is_odd = significand >> dropped & 1;
    uint rounded = (significand + (1u << (dropped - 1)) - 1 + is_odd) >> dropped;
    // The leading bit, and any carry, add to the exponent.
    uint bits = ((uint)clamp(exponent - 1, 0, 254) << CLUNK_FRACTION_BITS) + rounded;
    return as_float(sign | min(bits, CLUNK_FLOAT_INFINITY));
}

// Beside a zero, an infinity or a NaN only the sign matters, and the device cannot get 1 wrong.
CLUNK_INLINE float clunk_without_magnitude(float x)
{
    return clunk_is_regular(x) ? copysign(1.0f, x) : x;
}

static float DIVIDE(float x, float y)
{
    if (!clunk_is_regular(x) || !clunk_is_regular(y))
        return clunk_without_magnitude(x) / clunk_without_magnitude(y);
    uint divisor = clunk_significand(y), is_less = clunk_significand(x) < divisor;
    ulong dividend = (ulong)clunk_significand(x)
                     << (CLUNK_FRACTION_BITS + CLUNK_SPARE_BITS + is_less);
    ulong quotient = dividend / divisor;
    return clunk_round_float((as_uint(x) ^ as_uint(y)) & CLUNK_FLOAT_SIGN,
                             clunk_exponent(x) - clunk_exponent(y) + CLUNK_FLOAT_BIAS -
                                 (int)is_less,
                             (uint)quotient | (quotient * divisor != dividend));
}

static float SQRT(float x)
{
    if (!clunk_is_regular(x) || as_uint(x) & CLUNK_FLOAT_SIGN)
        return sqrt(clunk_without_magnitude(x));
    uint twice_exponent = clunk_exponent(x) + CLUNK_FLOAT_BIAS;
    ulong square = (ulong)clunk_significand(x)
                   << (CLUNK_FRACTION_BITS + 2 * CLUNK_SPARE_BITS + twice_exponent % 2);
    // From the device's estimate, one step of Newton's gives the integer root or one more.
    ulong root = (uint)sqrt((float)square);
    root = (root + square / root) / 2;
    root -= root * root > square;
    return clunk_round_float(0, twice_exponent / 2, (uint)root | (root * root != square));
}

#else
#define DIVIDE(x, y) ((x) / (y))
#define SQRT(x) sqrt(x)
#endif

// The bits of the double that a float becomes as an unnamed argument.
#ifdef cl_khr_fp64
#define clunk_promote(x) as_ulong((double)(x))
#else
CLUNK_INLINE ulong clunk_promote(float x)
{
    enum { FRACTION_BITS = 52, BIAS = 1023, TOP_EXPONENT = 2047 };
    bool is_regular = clunk_is_regular(x);
    ulong exponent = is_regular        ? clunk_exponent(x) - CLUNK_FLOAT_BIAS + BIAS
                     : as_uint(x) << 1 ? TOP_EXPONENT
                                       : 0;
    ulong fraction = (is_regular ? clunk_significand(x) : as_uint(x)) % CLUNK_LEADING_BIT;
    return (ulong)(as_uint(x) & CLUNK_FLOAT_SIGN) << 32 | exponent << FRACTION_BITS |
           fraction << (FRACTION_BITS - CLUNK_FRACTION_BITS);
}
#endif
