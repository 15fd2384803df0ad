// Take steady carriers out of a signal.
#pragma once

#include <complex>
#include <cstdint>

namespace gr::rfclass {

// From each chunk, subtracts the tone of `turns` cycles a sample that fits it best.
void notch(std::complex<float>* samples, int64_t count, int chunk, double turns);

}  // namespace gr::rfclass
