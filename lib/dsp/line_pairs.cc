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
constexpr float kSlack = 4;       // in noise powers, allowed in each test of shape
constexpr float kLump = 4, kNoiseLumps = 0.045f, kClutterGain = 60;  // noise has 0.018 above 4
// Of a pair's power; and in noise powers, which a pair among lumps is not allowed.
constexpr float kMisfit = 0.03f, kMisfitSlack = 9;
constexpr float kNudge = 0.2f;  // bins by which noise may move the centroid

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

// Pulse trains make a spectrum lumpier than noise, and its lumps pair up by chance.
RFCLASS_INLINED float clutter_of(const float* power, int count, float noise) {
    int lumps = 0;
    for (int k = 0; k < count; ++k) lumps += power[k] > kLump * noise;
    return 1 + kClutterGain * std::max(float(lumps) / count - kNoiseLumps, 0.f);
}

// `p` points at the lower line.
bool stands_alone(const float* p, float noise) {
    const auto [weaker, stronger] = std::minmax(p[0], p[kApart]);
    const float both = weaker + stronger, slack = kSlack * noise;
    const float unequal = std::sqrt(stronger) - std::sqrt(weaker);
    const float below = std::accumulate(p - kApart - kSide + 1, p - kApart + 1, 0.f) / kSide;
    const float above = std::accumulate(p + 2 * kApart, p + 2 * kApart + kSide, 0.f) / kSide;
    return both >= p[-1] + p[kApart - 1] && both > p[1] + p[kApart + 1] &&
           unequal * unequal < stronger / 8 + slack && p[1] + p[2] < 0.8f * both + slack &&
           std::max(p[-kApart], p[2 * kApart]) < weaker / 3 + slack &&
           kIsolation * (std::min(below, above) - 1.2f * noise) < weaker;
}

float hann_line(float offset) {
    const float x = std::abs(offset) + 1e-4f;
    return std::abs(x - 1) < 1e-3f ? 0.5f : std::sin(float(M_PI) * x) / (M_PI * x * (1 - x * x));
}

// The power near bin `at` that two lines of equal amplitude, around `middle`, leave unexplained.
float misfit(const std::complex<float>* spectrum, int size, int at, float middle) {
    std::complex<float> even, odd;  // the two lines' sum and difference are nearly orthogonal
    float total = 0, even_norm = 0, odd_norm = 0;
    for (int j = -1; j <= kApart + 1; ++j) {
        const std::complex<float> bin = spectrum[(at + j + size) % size] * (j % 2 ? -1.f : 1.f);
        const float lower = hann_line(j - middle + kApart / 2.f);
        const float upper = hann_line(j - middle - kApart / 2.f);
        even += bin * (lower + upper), even_norm += (lower + upper) * (lower + upper);
        odd += bin * (lower - upper), odd_norm += (lower - upper) * (lower - upper);
        total += std::norm(bin);
    }
    const std::complex<float> sum = even / even_norm, difference = odd / odd_norm;
    const float unequal = std::abs(sum + difference) - std::abs(sum - difference);
    return total - std::norm(even) / even_norm - std::norm(odd) / odd_norm + unequal * unequal;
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
        const float noise = noise_of(p, count);
        const float least = threshold * noise;
        int high = 0;
        for (int k = 0; k < count; ++k) high += std::min(p[k], p[k + kApart]) > least;
        if (!high) continue;
        const float clear = least * clutter_of(p, count, noise);
        for (int k = 0; k < count; ++k) {
            const float weaker = std::min(p[k], p[k + kApart]);
            if (weaker <= least || !stands_alone(p + k, noise)) continue;
            float moment = 0, mass = 0;
            for (int j = -1; j <= kApart + 1; ++j) moment += j * p[k + j], mass += p[k + j];
            const float middle = moment / mass;
            const float slack = weaker > clear ? kMisfitSlack * noise : 0;
            const auto fits = [&](float nudge) {
                return misfit(spectrum, size, first + k, middle + nudge) < kMisfit * mass + slack;
            };
            if (fits(0) || (slack && (fits(-kNudge) || fits(kNudge)))) {
                pairs.push_back({first + k + double(middle), weaker, noise});
            }
        }
    }
    return pairs;
}

}  // namespace gr::rfclass
