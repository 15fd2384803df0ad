// A complex matrix, the same for all lanes, times a complex vector in each lane.
#pragma once

#include "vector.h"

namespace gr::rfclass::RFCLASS_ISA {

// Each row takes three accumulators; the operands take six registers more.
constexpr int kComplexRows = kRegisters == 32 ? 5 : 3;
constexpr int kPrefetchAhead = 256;  // weights; they stream from L3

struct Strided {
    Complex* first;
    ptrdiff_t pitch;
};

// Three real products make a complex one: with P = wr xr, Q = wi xi and S = (wr + wi)(xr + xi),
// it is (P - Q) + i (S - P - Q). Adding wr + wi here beats loading it, and goes to an idle adder.
template <bool Accumulate, int Rows>
RFCLASS_INLINE void multiply_rows(const Scalar* matrix, int columns, Strided in, Strided out) {
    Vec p[Rows] = {}, q[Rows] = {}, s[Rows] = {};
    for (int column = 0; column < columns; ++column) {
        const Complex* x = in.first + column * in.pitch;
        const Vec re = x->re, im = x->im, sum = re + im;
        __builtin_prefetch(matrix + kPrefetchAhead + column * Rows);
        RFCLASS_UNROLL
        for (int row = 0; row < Rows; ++row) {
            const Scalar& weight = matrix[row * columns + column];
            const Vec weight_re = opaque(splat(weight.re)), weight_im = splat(weight.im);
            p[row] += weight_re * re;
            q[row] += weight_im * im;
            s[row] += (weight_re + weight_im) * sum;
        }
    }
    RFCLASS_UNROLL
    for (int row = 0; row < Rows; ++row) {
        Complex& y = out.first[row * out.pitch];
        const Vec re = p[row] - q[row], im = s[row] - p[row] - q[row];
        y.re = Accumulate ? y.re + re : re;
        y.im = Accumulate ? y.im + im : im;
    }
}

// out (+)= matrix[rows][columns] in
template <bool Accumulate, int Rows = kComplexRows>
RFCLASS_INLINE void multiply(const Scalar* matrix, int rows, int columns, Strided in, Strided out) {
    for (; rows >= Rows; rows -= Rows) {
        multiply_rows<Accumulate, Rows>(matrix, columns, in, out);
        matrix += Rows * columns;
        out.first += Rows * out.pitch;
    }
    if constexpr (Rows > 1) multiply<Accumulate, Rows - 1>(matrix, rows, columns, in, out);
}

}  // namespace gr::rfclass::RFCLASS_ISA
