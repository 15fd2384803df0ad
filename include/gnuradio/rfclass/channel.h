// The channel filter: mix down, low-pass and change the rate, in one pass.
#pragma once

#include <complex>
#include <cstdint>

namespace gr::rfclass {

struct ChannelFilter {
    const float* taps;  // [phases][length]; the output lies phase / phases after tap `middle`
    int phases, length, middle;  // the length is a multiple of 8
    double turns, first_turn;    // the mixer's cycles a sample, and its phase at sample 0
    double first, step;          // output k lies at sample first + k * step
    std::complex<float> dc;      // is taken from each sample first
};

// Samples beyond either end count as zero.
void channelise(const ChannelFilter& filter, const std::complex<float>* samples,
                int64_t sample_count, std::complex<float>* out, int64_t count);

}  // namespace gr::rfclass
