// Arithmetic on 128-bit integers, for compiler/frontend/c/wide.c.

typedef struct {
    unsigned long low, high;
} __clunk_wide;

static __clunk_wide __clunk_widen(long value, int is_signed)
{
    return (__clunk_wide){value, is_signed && value < 0 ? -1 : 0};
}

static unsigned long __clunk_wide_low(__clunk_wide x)
{
    return x.low;
}

static int __clunk_wide_truth(__clunk_wide x)
{
    return x.low || x.high;
}

static int __clunk_wide_compare(__clunk_wide x, __clunk_wide y, int is_signed)
{
    if (x.high == y.high)
        return (x.low > y.low) - (x.low < y.low);
    return (is_signed ? (long)x.high > (long)y.high : x.high > y.high) ? 1 : -1;
}

static __clunk_wide __clunk_wide_complement(__clunk_wide x)
{
    return (__clunk_wide){~x.low, ~x.high};
}

static __clunk_wide __clunk_wide_and(__clunk_wide x, __clunk_wide y)
{
    return (__clunk_wide){x.low & y.low, x.high & y.high};
}

static __clunk_wide __clunk_wide_or(__clunk_wide x, __clunk_wide y)
{
    return (__clunk_wide){x.low | y.low, x.high | y.high};
}

static __clunk_wide __clunk_wide_xor(__clunk_wide x, __clunk_wide y)
{
    return (__clunk_wide){x.low ^ y.low, x.high ^ y.high};
}

static __clunk_wide __clunk_wide_shift_left(__clunk_wide x, unsigned count)
{
    if (count >= 64)
        return (__clunk_wide){0, x.low << (count - 64)};
    return (__clunk_wide){x.low << count, x.high << count | x.low >> 1 >> (63 - count)};
}

static __clunk_wide __clunk_wide_shift_right(__clunk_wide x, unsigned count, int is_signed)
{
    unsigned long fill = __clunk_widen(x.high, is_signed).high;
    if (count >= 64) {
        x.low = x.high;
        x.high = fill;
        count -= 64;
    }
    return (__clunk_wide){x.low >> count | x.high << 1 << (63 - count),
                          x.high >> count | fill << 1 << (63 - count)};
}

static __clunk_wide __clunk_wide_add(__clunk_wide x, __clunk_wide y)
{
    return (__clunk_wide){x.low + y.low, x.high + y.high + (x.low + y.low < x.low)};
}

static __clunk_wide __clunk_wide_subtract(__clunk_wide x, __clunk_wide y)
{
    return (__clunk_wide){x.low - y.low, x.high - y.high - (x.low < y.low)};
}

static __clunk_wide __clunk_wide_negate(__clunk_wide x)
{
    return __clunk_wide_subtract((__clunk_wide){0}, x);
}

static __clunk_wide __clunk_wide_multiply(__clunk_wide x, __clunk_wide y)
{
    return (__clunk_wide){x.low * y.low,
                          __clunk_multiply_high(x.low, y.low) + x.low * y.high + x.high * y.low};
}

static int __clunk_wide_length(__clunk_wide x)
{
    return x.high ? 128 - __builtin_clzl(x.high) : 64 - __builtin_clzl(x.low | 1);
}

typedef struct {
    __clunk_wide quotient, remainder;
} __clunk_wide_division;

// Long division, a bit at a time.
static __clunk_wide_division __clunk_divide_unsigned(__clunk_wide x, __clunk_wide y)
{
    if (!x.high && !y.high)
        return (__clunk_wide_division){{x.low / y.low}, {x.low % y.low}};
    __clunk_wide quotient = {0};
    for (int place = __clunk_wide_length(x) - __clunk_wide_length(y); place >= 0; place--) {
        __clunk_wide multiple = __clunk_wide_shift_left(y, place);
        quotient = __clunk_wide_shift_left(quotient, 1);
        if (__clunk_wide_compare(x, multiple, 0) >= 0) {
            x = __clunk_wide_subtract(x, multiple);
            quotient.low++;
        }
    }
    return (__clunk_wide_division){quotient, x};
}

static __clunk_wide __clunk_negate_if(int negates, __clunk_wide x)
{
    return negates ? __clunk_wide_negate(x) : x;
}

static __clunk_wide_division __clunk_divide_wide(__clunk_wide x, __clunk_wide y, int is_signed)
{
    int x_is_negative = is_signed && (long)x.high < 0,
        y_is_negative = is_signed && (long)y.high < 0;
    __clunk_wide_division result = __clunk_divide_unsigned(__clunk_negate_if(x_is_negative, x),
                                                           __clunk_negate_if(y_is_negative, y));
    return (__clunk_wide_division){
        __clunk_negate_if(x_is_negative != y_is_negative, result.quotient),
        __clunk_negate_if(x_is_negative, result.remainder)};
}

static __clunk_wide __clunk_wide_divide(__clunk_wide x, __clunk_wide y, int is_signed)
{
    return __clunk_divide_wide(x, y, is_signed).quotient;
}

static __clunk_wide __clunk_wide_remainder(__clunk_wide x, __clunk_wide y, int is_signed)
{
    return __clunk_divide_wide(x, y, is_signed).remainder;
}
