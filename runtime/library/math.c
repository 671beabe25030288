// The part of <math.h> that OpenCL lacks or defines differently. The rest maps to OpenCL's own
// functions; see compiler/frontend/c/builtins.c.

static int __clunk_c_isnan(double x)
{
    return x != x;
}

static int __clunk_builtin_isinf_sign(double x)
{
    return (x == __builtin_inf()) - (x == -__builtin_inf());
}

static int __clunk_c_isinf(double x)
{
    return __clunk_builtin_isinf_sign(x);
}

static int __clunk_builtin_isfinite(double x)
{
    return __builtin_fabs(x) < __builtin_inf();
}

static int __clunk_builtin_signbit(double x)
{
    return __builtin_copysign(1, x) < 0;
}

static int __clunk_builtin_isnormal(double x)
{
    return __clunk_builtin_isfinite(x) && __builtin_fabs(x) >= 0x1p-1022;
}

static int __clunk_builtin_fpclassify(int nan, int infinite, int normal, int subnormal, int zero,
                                      double x)
{
    if (!__clunk_builtin_isfinite(x))
        return x != x ? nan : infinite;
    return x == 0 ? zero : __clunk_builtin_isnormal(x) ? normal : subnormal;
}

static int __clunk_builtin_isgreater(double x, double y)
{
    return x > y;
}

static int __clunk_builtin_isgreaterequal(double x, double y)
{
    return x >= y;
}

static int __clunk_builtin_isless(double x, double y)
{
    return x < y;
}

static int __clunk_builtin_islessequal(double x, double y)
{
    return x <= y;
}

static int __clunk_builtin_islessgreater(double x, double y)
{
    return x < y || x > y;
}

static int __clunk_builtin_isunordered(double x, double y)
{
    return x != x || y != y;
}

// For zero and NaN, glibc has other numbers than OpenCL. They are different again on x86-64, which
// is the target with a va_list of three words.
static int __clunk_odd_exponent(int is_zero)
{
    int largest = -1u >> 1;
    return sizeof(__builtin_va_list) == 24 ? -largest - 1 : is_zero ? -largest : largest;
}

static int __clunk_c_ilogb(double x)
{
    int largest = -1u >> 1;
    if (x == 0 || x != x)
        return __clunk_odd_exponent(x == 0);
    return __clunk_c_isinf(x) ? largest : (int)__builtin_logb(x);
}

static double __clunk_c_frexp(double x, int *exponent)
{
    int power = x != 0 && __clunk_builtin_isfinite(x) ? (int)__builtin_logb(x) + 1 : 0;
    *exponent = power;
    return __builtin_ldexp(x, -power);
}

static double __clunk_c_modf(double x, double *whole)
{
    double truncated = *whole = __builtin_trunc(x);
    return __builtin_copysign(x == truncated ? 0 : x - truncated, x);
}

static void __clunk_c_sincos(double x, double *sine, double *cosine)
{
    *sine = __builtin_sin(x);
    *cosine = __builtin_cos(x);
}

// ==== The same for floats, so that a device without doubles can run them ====

static int __clunk_c_isnanf(float x)
{
    return x != x;
}

static int __clunk_builtin_isinf_signf(float x)
{
    return (x == __builtin_inff()) - (x == -__builtin_inff());
}

static int __clunk_c_isinff(float x)
{
    return __clunk_builtin_isinf_signf(x);
}

static int __clunk_builtin_isfinitef(float x)
{
    return __builtin_fabsf(x) < __builtin_inff();
}

static int __clunk_builtin_signbitf(float x)
{
    return __builtin_copysignf(1, x) < 0;
}

static int __clunk_builtin_isnormalf(float x)
{
    return __clunk_builtin_isfinitef(x) && __builtin_fabsf(x) >= 0x1p-126f;
}

static int __clunk_builtin_fpclassifyf(int nan, int infinite, int normal, int subnormal, int zero,
                                       float x)
{
    if (!__clunk_builtin_isfinitef(x))
        return x != x ? nan : infinite;
    return x == 0 ? zero : __clunk_builtin_isnormalf(x) ? normal : subnormal;
}

static int __clunk_builtin_isgreaterf(float x, float y)
{
    return x > y;
}

static int __clunk_builtin_isgreaterequalf(float x, float y)
{
    return x >= y;
}

static int __clunk_builtin_islessf(float x, float y)
{
    return x < y;
}

static int __clunk_builtin_islessequalf(float x, float y)
{
    return x <= y;
}

static int __clunk_builtin_islessgreaterf(float x, float y)
{
    return x < y || x > y;
}

static int __clunk_builtin_isunorderedf(float x, float y)
{
    return x != x || y != y;
}

static int __clunk_c_ilogbf(float x)
{
    int largest = -1u >> 1;
    if (x == 0 || x != x)
        return __clunk_odd_exponent(x == 0);
    return __clunk_c_isinff(x) ? largest : (int)__builtin_logbf(x);
}

static float __clunk_c_frexpf(float x, int *exponent)
{
    int power = x != 0 && __clunk_builtin_isfinitef(x) ? (int)__builtin_logbf(x) + 1 : 0;
    *exponent = power;
    return __builtin_ldexpf(x, -power);
}

static float __clunk_c_modff(float x, float *whole)
{
    float truncated = *whole = __builtin_truncf(x);
    return __builtin_copysignf(x == truncated ? 0 : x - truncated, x);
}

static void __clunk_c_sincosf(float x, float *sine, float *cosine)
{
    *sine = __builtin_sinf(x);
    *cosine = __builtin_cosf(x);
}
