// One SIMD vector of floats, as wide as the instruction set that this build of simd/ is for.
//
// Everything in simd/ lives in that set's own namespace and calls no inline function from outside
// it, not even std::min: the linker keeps one copy of those, and it might be the AVX-512 one.
#pragma once

#include "../kernels.h"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#define RFCLASS_INLINE inline __attribute__((always_inline))
#define RFCLASS_NOINLINE __attribute__((noinline))  // for a loop that needs every register
#define RFCLASS_UNROLL _Pragma("GCC unroll 32")
#define RFCLASS_ROLLED _Pragma("GCC unroll 1")

namespace gr::rfclass::RFCLASS_ISA {

constexpr int kLanes = RFCLASS_LANES;
constexpr int kRegisters = RFCLASS_REGISTERS;

using Vec = float __attribute__((vector_size(kLanes * sizeof(float))));
using Ints = int32_t __attribute__((vector_size(kLanes * sizeof(float))));

struct Complex {
    Vec re, im;
};

RFCLASS_INLINE int lesser(int a, int b) { return a < b ? a : b; }

RFCLASS_INLINE Vec splat(float value) { return value - Vec{}; }
RFCLASS_INLINE float& lane_of(Vec& vector, int lane) {
    return reinterpret_cast<float*>(&vector)[lane];
}

// GCC makes a compare and a blend of the plain form.
RFCLASS_INLINE Vec max(Vec a, Vec b) {
#if defined(__AVX512F__)
    return _mm512_maskz_max_ps(0xFFFF, a, b);
#elif defined(__AVX__) && RFCLASS_LANES == 8
    return _mm256_max_ps(a, b);
#else
    return a > b ? a : b;
#endif
}

RFCLASS_INLINE Vec abs(Vec value) { return Vec(Ints(value) & INT32_MAX); }

// Puts a value in a register and hides where it came from, so that the compiler neither loads it
// again at each use nor does as scalars the sums of two broadcasts.
RFCLASS_INLINE Vec opaque(Vec value) {
#if defined(__AVX512F__) || (defined(__SSE2__) && RFCLASS_LANES <= 8)
    asm("" : "+v"(value));
#endif
    return value;
}

RFCLASS_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
RFCLASS_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }

RFCLASS_INLINE Complex mapped(Complex x, const Affine& map) {
    return {map.re[2] + map.re[0] * x.re + map.re[1] * x.im,
            map.im[2] + map.im[0] * x.re + map.im[1] * x.im};
}

RFCLASS_INLINE Complex activated(Complex x, const Affine& map) {
    const Complex y = mapped(x, map);
    return {max(y.re, Vec{}), max(y.im, Vec{})};
}

RFCLASS_INLINE void prefetch(const Complex* value) {
    __builtin_prefetch(&value->re);
    if (sizeof(Complex) > kCacheLine) __builtin_prefetch(&value->im);
}

template <typename T>
T* take(Scratch& scratch, size_t count) {
    char* taken = scratch.memory ? scratch.memory + scratch.used : nullptr;
    scratch.used += count * sizeof(T);
    return reinterpret_cast<T*>(taken);
}

}  // namespace gr::rfclass::RFCLASS_ISA
