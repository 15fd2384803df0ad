// A slicer that needs no symbol rate: the two levels of a signal's amplitude or frequency.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::rfclass {

struct Keying {
    float low = 0, high = 0;    // amplitudes, or radians a lag
    float separation = 0;       // their distance over the sum of their standard deviations
    int smoothing = 1;          // samples in the moving average that separates them best
    bool starts_high = false;   // before the first edge
    std::vector<double> edges;  // where the signal changes level, in samples
};

// The frequency is the turn of the phase over `lag` samples. A lag of 0 slices the amplitude.
Keying slice(const std::complex<float>* samples, int64_t count, int lag);

}  // namespace gr::rfclass
