// FFTs of kFftSize points, one in each lane, in place and unscaled.
//
// The forward one decimates in frequency and leaves the bins scrambled; the inverse undoes it pass
// by pass. A product of spectra doesn't mind the order, so nothing is ever reordered.
#pragma once

#include "vector.h"

namespace gr::rfclass::RFCLASS_ISA {

enum Direction { kForward = -1, kInverse = 1 };

// The outermost pass gets radix 4, which leaves registers for the activation that is fused into it.
constexpr int radix_of(int length) { return length == 8 || length == 64 ? 8 : 4; }
constexpr int kOuterRadix = radix_of(kFftSize);
constexpr int kOuterStride = kFftSize / kOuterRadix;

// x times i (inverse) or -i (forward).
template <Direction D>
RFCLASS_INLINE Complex quarter_turn(Complex x) {
    return D == kInverse ? Complex{-x.im, x.re} : Complex{x.im, -x.re};
}

template <Direction D>
RFCLASS_INLINE void butterfly(Complex (&x)[4]) {
    const Complex even_sum = x[0] + x[2], even_difference = x[0] - x[2];
    const Complex odd_sum = x[1] + x[3], odd_difference = quarter_turn<D>(x[1] - x[3]);
    x[0] = even_sum + odd_sum;
    x[1] = even_difference + odd_difference;
    x[2] = even_sum - odd_sum;
    x[3] = even_difference - odd_difference;
}

template <Direction D>
RFCLASS_INLINE void butterfly(Complex (&x)[8]) {
    constexpr float kRootHalf = 0.70710678f;
    Complex odd[4] = {x[1], x[3], x[5], x[7]};
    butterfly<D>(odd);
    odd[1] = odd[1] + quarter_turn<D>(odd[1]);
    odd[2] = quarter_turn<D>(odd[2]);
    odd[3] = quarter_turn<D>(odd[3]) - odd[3];
    Complex even[4] = {x[0], x[2], x[4], x[6]};
    butterfly<D>(even);
    RFCLASS_UNROLL
    for (int k = 0; k < 4; ++k) {
        const Complex turned =
            k % 2 ? Complex{odd[k].re * kRootHalf, odd[k].im * kRootHalf} : odd[k];
        x[k] = even[k] + turned;
        x[k + 4] = even[k] - turned;
    }
}

// The `Radix` points, `Length / Radix` apart, that one butterfly of a pass works on.
template <int Length>
struct Points {
    static constexpr int kRadix = radix_of(Length), kStride = Length / kRadix;
    Complex x[kRadix];

    RFCLASS_INLINE explicit Points(const Complex* first) {
        RFCLASS_UNROLL
        for (int k = 0; k < kRadix; ++k) x[k] = {first[k * kStride].re, first[k * kStride].im};
    }

    RFCLASS_INLINE void store(Complex* first) const {
        RFCLASS_UNROLL
        for (int k = 0; k < kRadix; ++k) {
            first[k * kStride].re = x[k].re;
            first[k * kStride].im = x[k].im;
        }
    }

    template <Direction D>
    RFCLASS_INLINE void transform(int column, const Scalar* twiddles) {
        if (D == kForward) butterfly<D>(x);
        if (kStride > 1) twiddle<D>(column, twiddles);
        if (D == kInverse) butterfly<D>(x);
    }

    template <Direction D>
    RFCLASS_INLINE void twiddle(int column, const Scalar* twiddles) {
        RFCLASS_UNROLL
        for (int k = 1; k < kRadix; ++k) {
            const Scalar& w = twiddles[k * column * (kFftSize / Length)];
            const Vec c = splat(w.re), s = splat(w.im), re = x[k].re, im = x[k].im;
            x[k] = D == kForward ? Complex{re * c - im * s, im * c + re * s}
                                 : Complex{re * c + im * s, im * c - re * s};
        }
    }
};

template <Direction D, int Length>
RFCLASS_INLINE void pass(Complex* data, const Scalar* twiddles) {
    Points<Length> untwiddled(data);
    butterfly<D>(untwiddled.x);
    untwiddled.store(data);
    RFCLASS_ROLLED
    for (int column = 1; column < Points<Length>::kStride; ++column) {
        Points<Length> points(data + column);
        points.template transform<D>(column, twiddles);
        points.store(data + column);
    }
}

// Every pass but the outermost.
template <Direction D, int Length = kFftSize>
void inner_passes(Complex* data, const Scalar* twiddles) {
    constexpr int kPart = Points<Length>::kStride;
    RFCLASS_ROLLED
    for (Complex* part = data; part < data + Length; part += kPart) {
        if constexpr (D == kInverse && kPart > 8) inner_passes<D, kPart>(part, twiddles);
        pass<D, kPart>(part, twiddles);
        if constexpr (D == kForward && kPart > 8) inner_passes<D, kPart>(part, twiddles);
    }
}

inline void forward_fft(Complex* data, const Scalar* twiddles) {
    pass<kForward, kFftSize>(data, twiddles);
    inner_passes<kForward>(data, twiddles);
}

// Spectrum -> time -> activation -> spectrum. The signal in time never leaves the registers.
inline void activate_spectrum(Complex* data, const Affine map, const Scalar* twiddles) {
    inner_passes<kInverse>(data, twiddles);
    for (int column = 0; column < kOuterStride; ++column) {
        Points<kFftSize> points(data + column);
        points.transform<kInverse>(column, twiddles);
        RFCLASS_UNROLL
        for (Complex& x : points.x) x = activated(x, map);
        points.transform<kForward>(column, twiddles);
        points.store(data + column);
    }
    inner_passes<kForward>(data, twiddles);
}

// Spectrum -> time -> activation -> the sum of both parts, in out[kFftSize].
inline void activate_and_sum(Complex* data, const Affine map, const Scalar* twiddles, Vec* out) {
    inner_passes<kInverse>(data, twiddles);
    for (int column = 0; column < kOuterStride; ++column) {
        Points<kFftSize> points(data + column);
        points.transform<kInverse>(column, twiddles);
        RFCLASS_UNROLL
        for (int k = 0; k < kOuterRadix; ++k) {
            const Complex y = activated(points.x[k], map);
            out[column + k * kOuterStride] = y.re + y.im;
        }
    }
}

}  // namespace gr::rfclass::RFCLASS_ISA
