// GCC's builtins on bits. OpenCL 1.2 has clz and popcount, but not ctz.

#define CLUNK_BIT_FUNCTIONS(bits, Unsigned, Signed) \
    CLUNK_INLINE int clunk_popcount_##bits(Unsigned x) \
    { \
        return (int)popcount(x); \
    } \
    CLUNK_INLINE int clunk_clz_##bits(Unsigned x) \
    { \
        return (int)clz(x); \
    } \
    CLUNK_INLINE int clunk_ctz_##bits(Unsigned x) \
    { \
        return (int)popcount(~x & (x - 1)); \
    } \
    CLUNK_INLINE int clunk_ffs_##bits(Unsigned x) \
    { \
        return bits - (int)clz(x & -x); \
    } \
    CLUNK_INLINE int clunk_parity_##bits(Unsigned x) \
    { \
        return (int)popcount(x) & 1; \
    } \
    CLUNK_INLINE int clunk_clrsb_##bits(Signed x) \
    { \
        return (int)clz(x < 0 ? ~x : x) - 1; \
    }

CLUNK_BIT_FUNCTIONS(32, uint, int)
CLUNK_BIT_FUNCTIONS(64, ulong, long)

CLUNK_INLINE ushort clunk_swap_bytes_16(ushort x)
{
    return as_ushort(as_uchar2(x).s10);
}

CLUNK_INLINE uint clunk_swap_bytes_32(uint x)
{
    return as_uint(as_uchar4(x).s3210);
}

CLUNK_INLINE ulong clunk_swap_bytes_64(ulong x)
{
    return as_ulong(as_uchar8(x).s76543210);
}

#define clunk_multiply_high(x, y) mul_hi((ulong)(x), (ulong)(y))
