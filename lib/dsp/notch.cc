#include <gnuradio/rfclass/notch.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "vector.h"

namespace gr::rfclass {

RFCLASS_CLONED
void notch(std::complex<float>* samples, int64_t count, int chunk, double turns) {
    // Taken as runs of floats, the tone and i times the tone are orthogonal.
    std::vector<std::complex<float>> tones(2 * chunk);
    const std::complex<double> step = std::polar(1.0, 2 * M_PI * turns);
    double x = 1, y = 0;
    for (int k = 0; k < chunk; ++k) {
        tones[k] = {float(x), float(y)}, tones[chunk + k] = {float(-y), float(x)};
        const double turned = x * step.real() - y * step.imag();
        y = x * step.imag() + y * step.real(), x = turned;
    }
    const float* __restrict real = reinterpret_cast<const float*>(tones.data());
    const float* __restrict imag = real + 2 * chunk;
    for (int64_t first = 0; first < count; first += chunk) {
        float* __restrict values = reinterpret_cast<float*>(samples + first);
        const int size = 2 * int(std::min<int64_t>(chunk, count - first));
        Floats along = {}, across = {};
        int k = 0;
        for (; k + kWidth <= size; k += kWidth) {
            along += load(values + k) * load(real + k), across += load(values + k) * load(imag + k);
        }
        float a = sum(along), b = sum(across);
        for (; k < size; ++k) a += values[k] * real[k], b += values[k] * imag[k];
        a /= size / 2, b /= size / 2;
        for (k = 0; k < size; ++k) values[k] -= a * real[k] + b * imag[k];
    }
}

}  // namespace gr::rfclass
