// A polyphase FIR filter: up-sample, filter, down-sample.
#pragma once

#include <complex>
#include <cstdint>

namespace gr::rfclass {

struct Polyphase {
    const float* taps;  // [up][length]; within a phase, the tap of the oldest sample comes first
    int up, down, length;
};

// The samples that `count` outputs read.
int64_t samples_needed(const Polyphase& filter, int64_t count);

// Output k is phase (k down) % up of the filter, on the samples from (k down) / up on. Each is
// summed in the order of its taps, so it doesn't depend on where a call begins.
void resample(const Polyphase& filter, const std::complex<float>* samples, std::complex<float>* out,
              int64_t count);

}  // namespace gr::rfclass
