// Find two equal lines, three bins apart, that stand alone in a spectrum under a Hann window.
#pragma once

#include <complex>
#include <vector>

namespace gr::rfclass {

struct LinePair {
    double bin;          // midway between the two
    float power, noise;  // in the weaker line's bin, and in a bin nearby
};

// Both lines must exceed `threshold` times the noise, which is measured in each `block` of bins.
std::vector<LinePair> line_pairs(const std::complex<float>* spectrum, int size, int block,
                                 float threshold);

}  // namespace gr::rfclass
