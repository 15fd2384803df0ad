// A slicer that needs no symbol rate: the two levels of a signal's amplitude or frequency.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::rfclass {

struct Keying {
    float low = 0, high = 0;    // amplitudes, or radians a sample
    float separation = 0;       // their distance over the sum of their standard deviations
    int smoothing = 1;          // samples in the moving average that separates them best
    bool starts_high = false;   // before the first edge
    std::vector<double> edges;  // where the signal changes level, in samples
};

Keying slice(const std::complex<float>* samples, int64_t count, bool frequency);

}  // namespace gr::rfclass
