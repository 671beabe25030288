// Complex multiplication, and the common part of <complex.h>. The structs have the layout of the
// complex types, so calls need no conversion.

typedef struct {
    double real, imaginary;
} __clunk_complex;

typedef struct {
    float real, imaginary;
} __clunk_complexf;

// Keeps only the direction of an infinite factor, and makes zero of a NaN in any other.
static __clunk_complex __clunk_tame(double real, double imaginary)
{
    if (__builtin_isinf(real) || __builtin_isinf(imaginary))
        return (__clunk_complex){__builtin_copysign(!!__builtin_isinf(real), real),
                                 __builtin_copysign(!!__builtin_isinf(imaginary), imaginary)};
    return (__clunk_complex){real == real ? real : 0, imaginary == imaginary ? imaginary : 0};
}

// A product that came out as two NaNs is infinite if a factor or a term is (C11 G.5.1).
static __clunk_complex __clunk_recover_product(double a, double b, double c, double d)
{
    int is_infinite =
        __builtin_isinf(a) || __builtin_isinf(b) || __builtin_isinf(c) || __builtin_isinf(d);
    for (int term = 0; term < 4; term++)
        is_infinite |= __builtin_isinf((term & 1 ? a : b) * (term & 2 ? c : d));
    __clunk_complex x = __clunk_tame(a, b), y = __clunk_tame(c, d);
    double scale = is_infinite ? __builtin_inf() : __builtin_nan("");
    return (__clunk_complex){scale * (x.real * y.real - x.imaginary * y.imaginary),
                             scale * (x.real * y.imaginary + x.imaginary * y.real)};
}

static __clunk_complex __clunk_complex_product(double a, double b, double c, double d)
{
    __clunk_complex z = {a * c - b * d, a * d + b * c};
    return z.real == z.real || z.imaginary == z.imaginary ? z : __clunk_recover_product(a, b, c, d);
}

// The same three for floats, so that a device without doubles can run them.
static __clunk_complexf __clunk_tamef(float real, float imaginary)
{
    if (__builtin_isinf(real) || __builtin_isinf(imaginary))
        return (__clunk_complexf){__builtin_copysignf(!!__builtin_isinf(real), real),
                                  __builtin_copysignf(!!__builtin_isinf(imaginary), imaginary)};
    return (__clunk_complexf){real == real ? real : 0, imaginary == imaginary ? imaginary : 0};
}

static __clunk_complexf __clunk_recover_productf(float a, float b, float c, float d)
{
    int is_infinite =
        __builtin_isinf(a) || __builtin_isinf(b) || __builtin_isinf(c) || __builtin_isinf(d);
    for (int term = 0; term < 4; term++)
        is_infinite |= __builtin_isinf((term & 1 ? a : b) * (term & 2 ? c : d));
    __clunk_complexf x = __clunk_tamef(a, b), y = __clunk_tamef(c, d);
    float scale = is_infinite ? __builtin_inff() : __builtin_nanf("");
    return (__clunk_complexf){scale * (x.real * y.real - x.imaginary * y.imaginary),
                              scale * (x.real * y.imaginary + x.imaginary * y.real)};
}

static __clunk_complexf __clunk_complex_productf(float a, float b, float c, float d)
{
    __clunk_complexf z = {a * c - b * d, a * d + b * c};
    return z.real == z.real || z.imaginary == z.imaginary ? z
                                                          : __clunk_recover_productf(a, b, c, d);
}

static __clunk_complex __clunk_builtin_complex(double real, double imaginary)
{
    return (__clunk_complex){real, imaginary};
}

static __clunk_complexf __clunk_builtin_complexf(float real, float imaginary)
{
    return (__clunk_complexf){real, imaginary};
}

static double __clunk_c_creal(__clunk_complex z)
{
    return z.real;
}

static double __clunk_c_cimag(__clunk_complex z)
{
    return z.imaginary;
}

static __clunk_complex __clunk_c_conj(__clunk_complex z)
{
    return (__clunk_complex){z.real, -z.imaginary};
}

static double __clunk_c_cabs(__clunk_complex z)
{
    return __builtin_hypot(z.real, z.imaginary);
}

static double __clunk_c_carg(__clunk_complex z)
{
    return __builtin_atan2(z.imaginary, z.real);
}

static __clunk_complex __clunk_c_cexp(__clunk_complex z)
{
    double size = __builtin_exp(z.real), angle = z.imaginary;
    return (__clunk_complex){size * __builtin_cos(angle),
                             angle == 0 ? angle : size * __builtin_sin(angle)};
}

static float __clunk_c_crealf(__clunk_complexf z)
{
    return z.real;
}

static float __clunk_c_cimagf(__clunk_complexf z)
{
    return z.imaginary;
}

static __clunk_complexf __clunk_c_conjf(__clunk_complexf z)
{
    return (__clunk_complexf){z.real, -z.imaginary};
}

static float __clunk_c_cabsf(__clunk_complexf z)
{
    return __builtin_hypotf(z.real, z.imaginary);
}

static float __clunk_c_cargf(__clunk_complexf z)
{
    return __builtin_atan2f(z.imaginary, z.real);
}

static __clunk_complexf __clunk_c_cexpf(__clunk_complexf z)
{
    float size = __builtin_expf(z.real), angle = z.imaginary;
    return (__clunk_complexf){size * __builtin_cosf(angle),
                              angle == 0 ? angle : size * __builtin_sinf(angle)};
}
