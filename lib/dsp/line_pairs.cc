#include <gnuradio/rfclass/line_pairs.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr int kApart = 3, kSide = 10, kMargin = 2 * kApart + kSide;
constexpr float kIsolation = 12;  // of a line, over the mean of the quieter side
constexpr float kSlack = 5;       // in noise powers, allowed in each test of shape

// From the mean logarithm, which lines barely move. A float's bits are nearly its logarithm.
RFCLASS_INLINED float noise_of(const float* power, int count) {
    int64_t sum = 0;
    for (int k = 0; k < count; ++k) {
        int32_t bits;
        std::memcpy(&bits, power + k, sizeof bits);
        sum += bits;
    }
    constexpr double kBias = 127 - 0.0573, kEuler = 0.5772;
    return float(std::exp((double(sum) / count / (1 << 23) - kBias) * M_LN2 + kEuler));
}

// `p` points at the lower line.
bool stands_alone(const float* p, float noise) {
    const auto [weaker, stronger] = std::minmax(p[0], p[kApart]);
    const float both = weaker + stronger, slack = kSlack * noise;
    const float unequal = std::sqrt(stronger) - std::sqrt(weaker);
    const float below = std::accumulate(p - kApart - kSide + 1, p - kApart + 1, 0.f) / kSide;
    const float above = std::accumulate(p + 2 * kApart, p + 2 * kApart + kSide, 0.f) / kSide;
    return both >= p[-1] + p[kApart - 1] && both > p[1] + p[kApart + 1] &&
           unequal * unequal < stronger / 8 + slack && p[1] + p[2] < 0.85f * both + slack &&
           std::max(p[-kApart], p[2 * kApart]) < weaker / 3 + slack &&
           kIsolation * (std::min(below, above) - 1.5f * noise) < weaker;
}

}  // namespace

RFCLASS_CLONED
std::vector<LinePair> line_pairs(const std::complex<float>* spectrum, int size, int block,
                                 float threshold) {
    const int blocks = std::max(size / block, 1);
    std::vector<float> held(size / blocks + 1 + 2 * kMargin);
    std::vector<LinePair> pairs;
    for (int b = 0, first = 0, last; b < blocks; ++b, first = last) {
        last = int(int64_t{b + 1} * size / blocks);
        const int count = last - first;
        float* __restrict p = held.data() + kMargin;
        const float* __restrict in = reinterpret_cast<const float*>(spectrum + first);
        for (int k = 0; k < count; ++k) p[k] = in[2 * k] * in[2 * k] + in[2 * k + 1] * in[2 * k + 1];
        for (int k = 0; k < kMargin; ++k) {
            p[-1 - k] = std::norm(spectrum[first > k ? first - 1 - k : size + first - 1 - k]);
            p[count + k] = std::norm(spectrum[last + k < size ? last + k : last + k - size]);
        }
        const float noise = noise_of(p, count), least = threshold * noise;
        int high = 0;
        for (int k = 0; k < count; ++k) high += std::min(p[k], p[k + kApart]) > least;
        for (int k = 0; high && k < count; ++k) {
            const float weaker = std::min(p[k], p[k + kApart]);
            if (weaker <= least || !stands_alone(p + k, noise)) continue;
            float moment = 0, mass = 0;
            for (int j = -1; j <= kApart + 1; ++j) moment += j * p[k + j], mass += p[k + j];
            pairs.push_back({first + k + double(moment / mass), weaker, noise});
        }
    }
    return pairs;
}

}  // namespace gr::rfclass
