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
constexpr float kSlack = 6;       // in noise powers, allowed in each test of shape
constexpr float kLump = 4, kNoiseLumps = 0.05f, kClutterGain = 150;  // noise has 0.018 above 4
// Of a pair's power; and in noise powers, of which a pair among lumps is allowed less.
constexpr float kMisfit = 0.03f, kMisfitSlack = 16;
constexpr float kNudge = 0.2f;  // bins by which noise may move the centroid
constexpr int kNearBlocks = 8;  // on each side, whose clutter counts too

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

// The weaker line's power; but noise makes faint lines unequal, so the stronger may make up a part.
RFCLASS_INLINED float strength(const float* p) {
    return std::min(1.7f * std::min(p[0], p[kApart]), 0.43f * (p[0] + p[kApart]));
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
           kIsolation * (std::min(below, above) - 1.5f * noise) < weaker;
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

struct Block {
    int first, count;
    float noise, clutter;
    bool promising;
};

// The block's powers, with kMargin more at each end.
RFCLASS_INLINED void fill(const std::complex<float>* spectrum, int size, const Block& block,
                          float* __restrict p) {
    const int first = block.first, count = block.count, last = first + count;
    const float* __restrict in = reinterpret_cast<const float*>(spectrum + first);
    for (int k = 0; k < count; ++k) p[k] = in[2 * k] * in[2 * k] + in[2 * k + 1] * in[2 * k + 1];
    for (int k = 0; k < kMargin; ++k) {
        p[-1 - k] = std::norm(spectrum[first > k ? first - 1 - k : size + first - 1 - k]);
        p[count + k] = std::norm(spectrum[last + k < size ? last + k : last + k - size]);
    }
}

void add_pairs(const std::complex<float>* spectrum, int size, const Block& block, const float* p,
               float threshold, std::vector<LinePair>& pairs) {
    const float least = threshold * block.noise;
    for (int k = 0; k < block.count; ++k) {
        const float power = strength(p + k);
        if (power <= least || !stands_alone(p + k, block.noise)) continue;
        float moment = 0, mass = 0;
        for (int j = -1; j <= kApart + 1; ++j) moment += j * p[k + j], mass += p[k + j];
        const bool clear = power > block.clutter * least;
        const float limit = kMisfit * mass + clear * kMisfitSlack * block.noise / block.clutter;
        const auto fits = [&](float nudge) {
            return misfit(spectrum, size, block.first + k, moment / mass + nudge) < limit;
        };
        if (fits(0) || (clear && (fits(-kNudge) || fits(kNudge)))) {
            pairs.push_back({block.first + k + double(moment / mass), power, block.noise});
        }
    }
}

}  // namespace

RFCLASS_CLONED
std::vector<LinePair> line_pairs(const std::complex<float>* spectrum, int size, int block_size,
                                 float threshold) {
    const int count = std::max(size / block_size, 1);
    std::vector<Block> blocks(count);
    std::vector<float> held(size / count + 1 + 2 * kMargin);
    float* p = held.data() + kMargin;
    for (int b = 0; b < count; ++b) {
        Block& block = blocks[b];
        block.first = int(int64_t{b} * size / count);
        block.count = int(int64_t{b + 1} * size / count) - block.first;
        fill(spectrum, size, block, p);
        block.noise = noise_of(p, block.count);
        block.clutter = clutter_of(p, block.count, block.noise);
        int high = 0;
        for (int k = 0; k < block.count; ++k) high += strength(p + k) > threshold * block.noise;
        block.promising = high;
    }
    std::vector<LinePair> pairs;
    for (int b = 0; b < count; ++b) {
        if (!blocks[b].promising) continue;
        const int first = std::max(b - kNearBlocks, 0), last = std::min(b + kNearBlocks + 1, count);
        float nearby = 0;
        for (int other = first; other < last; ++other) nearby += blocks[other].clutter;
        Block block = blocks[b];
        block.clutter = std::max(block.clutter, nearby / (last - first));
        fill(spectrum, size, block, p);
        add_pairs(spectrum, size, block, p, threshold, pairs);
    }
    return pairs;
}

}  // namespace gr::rfclass
