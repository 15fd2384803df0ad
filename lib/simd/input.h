// From the stream into the lanes, and into the network's input representation.
#pragma once

#include "vector.h"

namespace gr::rfclass::RFCLASS_ISA {

// out[t] gets sample `first + t` of each lane. Samples past a lane's end are zero, and so are those
// that are not finite, as one would spoil its whole FFT block. Returns whether there were none.
inline bool gather(const Lane* lanes, int first, int count, Complex* out) {
    constexpr int kStrip = 64;  // samples; keeps what is being written in L1 for all lanes
    Ints finite = ~Ints{};
    for (int begin = 0; begin < count; begin += kStrip) {
        const int end = lesser(begin + kStrip, count);
        for (int t = begin; t < end; ++t) out[t] = Complex{};
        for (int lane = 0; lane < kLanes; ++lane) {
            const Scalar* samples = lanes[lane].samples;
            const int present = lesser(end, lanes[lane].sample_count - first);
            for (int t = begin; t < present; ++t) {
                lane_of(out[t].re, lane) = samples[first + t].re;
                lane_of(out[t].im, lane) = samples[first + t].im;
            }
        }
        for (int t = begin; t < end; ++t) {
            const Ints keep = out[t].re * 0.0f + out[t].im * 0.0f == 0.0f;
            out[t] = {Vec(Ints(out[t].re) & keep), Vec(Ints(out[t].im) & keep)};
            finite &= keep;
        }
    }
    for (int lane = 0; lane < kLanes; ++lane) {
        if (!finite[lane]) return false;
    }
    return true;
}

// atan2(im, re) within 4e-7, with its treatment of signed zeros.
inline Vec phase(Complex x) {
    constexpr float kPi = 3.14159265f;
    // Abramowitz and Stegun 4.4.49: atan(t) / t in powers of t squared, highest first.
    constexpr float kSeries[] = {0.0028662257f,  -0.0161657367f, 0.0429096138f,
                                 -0.0752896400f, 0.1065626393f,  -0.1420889944f,
                                 0.1999355085f,  -0.3333314528f, 1.0f};
    const Vec re = abs(x.re), im = abs(x.im), longer = max(re, im);
    const Vec ratio = longer > 0.0f ? (im > re ? re : im) / longer : Vec{};
    Vec angle{};
    for (float coefficient : kSeries) angle = angle * (ratio * ratio) + coefficient;
    angle *= ratio;
    angle = im > re ? kPi / 2 - angle : angle;
    angle = Ints(x.re) < 0 ? kPi - angle : angle;
    return Vec(Ints(angle) | (Ints(x.im) & INT32_MIN));
}

inline Vec magnitude(Complex x) {
    Vec power = x.re * x.re + x.im * x.im;
    for (int lane = 0; lane < kLanes; ++lane) power[lane] = __builtin_sqrtf(power[lane]);
    return power;
}

// Writes each input channel of one sample, `pitch` apart.
RFCLASS_INLINE void represent(const FilterPlan& network, Complex sample, Complex* out, int pitch) {
    if (network.polar) sample = {magnitude(sample), phase(sample)};
    for (int input = 0; input < network.first.inputs; ++input) {
        out[input * pitch] = mapped(sample, network.inputs[input]);
    }
}

}  // namespace gr::rfclass::RFCLASS_ISA
