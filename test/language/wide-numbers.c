// Complex numbers and 128-bit integers: a Fourier transform, a primality test, and their corners.
// RUN: %compare %s
#include <cilk/cilk.h>
#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { POINTS = 64 };
typedef unsigned __int128 Wide;

static double complex roots[POINTS];

static double complex transform(double complex *out, const float complex *in, int count, int stride)
{
    if (count == 1)
        return *out = *in;
    double complex left = cilk_spawn transform(out, in, count / 2, 2 * stride);
    double complex right = transform(out + count / 2, in + stride, count / 2, 2 * stride);
    cilk_sync;
    cilk_for (int k = 0; k < count / 2; k++) {
        double complex odd = roots[k * stride] * out[k + count / 2];
        out[k + count / 2] = out[k] - odd;
        out[k] += odd;
    }
    return (left + conj(right)) / 2 - 0.5 * I;
}

static float complex corner(int i)
{
    static const float parts[] = {0, -2, 3e30f, INFINITY, NAN};
    float complex a, b = parts[i / 25 % 5];
    __real__ a = parts[i % 5];
    __imag__ a = parts[i / 5 % 5];
    __imag__ b = -parts[i / 125];
    if (!a || a == b)
        return 1 - -a + (int)cabs(cexp(0 * I) * (3 + 4 * I)) + cimagf(b);
    a *= b;
    return a;
}

static int is_probable_prime(uint64_t number)
{
    uint64_t power = 1, base = 2;
    for (uint64_t exponent = number - 1; exponent; exponent >>= 1) {
        if (exponent & 1)
            power = (Wide)power * base % number;
        base = (Wide)base * base % number;
    }
    return power == 1;
}

static Wide mix(int i)
{
    static const int table[] = {5, 6, 7};
    __int128 a = (__int128)(i - 300) << i % 110, b = -(__int128)(i % 7 - 3) * 0x123456789abcdef | 1;
    Wide sum = a / b + (a % b ^ ~a >> i % 128) + ((Wide)a >> (Wide)(i % 128));
    sum += (a < b) + 2 * (a >= (Wide)b) + 4 * !a + (a ? table[sum % 3] : 9) + (_Bool)(a & b << 64);
    uint64_t low = 3;
    low *= sum--;
    return sum - low;
}

int main(void)
{
    float complex in[POINTS], corners[625];
    double complex out[POINTS];
    for (int k = 0; k < POINTS; k++) {
        roots[k] = cexp(-2 * M_PI * I * k / POINTS);
        in[k] = k % 5 + k % 3 * I;
    }
    double complex mean = cilk_spawn transform(out, in, POINTS, 1);
    cilk_sync;
    for (int k = 0; k < POINTS; k++)
        printf("%a %a\n", creal(out[k] + mean), cimag(out[k] + mean));

    Wide mixed[625];
    cilk_for (int i = 0; i < 625; i++) {
        corners[i] = corner(i);
        mixed[i] = mix(i) + is_probable_prime(UINT64_MAX - 2 * (unsigned)i);
    }
    for (int i = 0; i < 625; i++) {
        float real = crealf(corners[i]), imaginary = cimagf(corners[i]);
        printf("%a %a %lx %lx\n", isnan(real) ? NAN : real, isnan(imaginary) ? NAN : imaginary,
               (uint64_t)(mixed[i] >> 64), (uint64_t)mixed[i]);
    }
}
