#include <gnuradio/rfclass/chirp.h>

#include <algorithm>
#include <cmath>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr float kTiny = 1e-35f;
constexpr float kLoudest = 0.7f;     // the noise is at least this much of the loudest block nearby
constexpr int kNear = 4, kFar = 12;  // bins from a tone, where it has fallen off
constexpr float kSharpness = 8, kBesideSlack = 1.3f;
constexpr int kMaxHits = 4;

float* scratch(size_t count) {
    thread_local std::vector<float> floats;
    floats.resize(std::max(floats.size(), count));
    return floats.data();
}

RFCLASS_INLINED void powers(const std::complex<float>* values, int count, float* __restrict out) {
    const float* __restrict in = reinterpret_cast<const float*>(values);
    for (int k = 0; k < count; ++k) out[k] = in[2 * k] * in[2 * k] + in[2 * k + 1] * in[2 * k + 1];
}

RFCLASS_INLINED float total(const float* values, int count) {
    Floats sums = {};
    int k = 0;
    for (; k + kWidth <= count; k += kWidth) sums += load(values + k);
    float rest = 0;
    for (; k < count; ++k) rest += values[k];
    return sum(sums) + rest;
}

RFCLASS_INLINED float highest(const float* values, int count) {
    Floats tops[2] = {};
    int k = 0;
    for (; k + 2 * kWidth <= count; k += 2 * kWidth) {
        const Floats even = load(values + k), odd = load(values + k + kWidth);
        tops[0] = even > tops[0] ? even : tops[0], tops[1] = odd > tops[1] ? odd : tops[1];
    }
    float top = 0;
    for (int lane = 0; lane < kWidth; ++lane) top = std::max({top, tops[0][lane], tops[1][lane]});
    for (; k < count; ++k) top = std::max(top, values[k]);
    return top;
}

RFCLASS_INLINED void whiten(float* power, int size, int block, float* means) {
    const int blocks = std::max(size / block, 1);
    const auto edge = [&](int number) { return int(int64_t{number} * size / blocks); };
    for (int b = 0, first = 0, last; b < blocks; ++b, first = last) {
        last = edge(b + 1);
        means[b + 1] = total(power + first, last - first) / (last - first);
    }
    means[0] = means[blocks], means[blocks + 1] = means[1];
    for (int b = 0, first = 0, last; b < blocks; ++b, first = last) {
        last = edge(b + 1);
        const float around = (means[b] + means[b + 1] + means[b + 2]) / 3;
        const float loudest = std::max({means[b], means[b + 1], means[b + 2]});
        const float scale = 1 / (std::max(around, kLoudest * loudest) + kTiny);
        for (int k = first; k < last; ++k) power[k] *= scale;
    }
}

RFCLASS_INLINED void add_capped(const float* one, const float* other, float weight, float cap,
                                int count, float* __restrict sums) {
    for (int k = 0; k < count; ++k) sums[k] += std::min(one[k] + weight * other[k], cap);
}

// Clicks and the edges of strong signals make lumps in a dechirped spectrum, not tones.
bool is_tone(const PreambleTest& test, const float* history, int at, float power) {
    float beside = 0;
    for (const float* row = history; row < history + test.looks * test.size; row += test.size) {
        for (int k = kNear; k < kFar; ++k) {
            beside += row[(at + k) % test.size] + row[(at - k + kFar * test.size) % test.size];
        }
    }
    return kSharpness * (beside / (2 * (kFar - kNear)) - kBesideSlack * test.looks) < power;
}

}  // namespace

RFCLASS_CLONED
void curvatures(const std::complex<float>* samples, int count, const int* lags, int lag_count,
                std::complex<float>* out) {
    float *re = scratch(2 * count), *im = re + count;
    for (int k = 0; k < count; ++k) {
        const float x = samples[k].real(), y = samples[k].imag();
        const float scale = 1 / std::sqrt(x * x + y * y + kTiny);
        re[k] = x * scale, im[k] = y * scale;
    }
    for (int number = 0; number < lag_count; ++number) {
        const int lag = lags[number];
        Floats real = {}, imag = {};
        int k = 0;
        for (; k + 2 * lag + kWidth <= count; k += kWidth) {
            const Floats ax = load(re + k), ay = load(im + k);
            const Floats bx = load(re + k + lag), by = load(im + k + lag);
            const Floats cx = load(re + k + 2 * lag), cy = load(im + k + 2 * lag);
            const Floats ends_x = ax * cx - ay * cy, ends_y = ax * cy + ay * cx;
            const Floats mid_x = bx * bx - by * by, mid_y = 2 * bx * by;
            real += ends_x * mid_x + ends_y * mid_y, imag += ends_y * mid_x - ends_x * mid_y;
        }
        out[number] = std::complex<float>(sum(real), sum(imag)) / float(std::max(k, 1));
    }
}

RFCLASS_CLONED
void windowed(const std::complex<float>* samples, const std::complex<float>* reference, int length,
              int size, std::complex<float>* out) {
    const float* __restrict a = reinterpret_cast<const float*>(samples);
    const float* __restrict b = reinterpret_cast<const float*>(reference);
    float* __restrict product = reinterpret_cast<float*>(out);
    for (int k = 0; k < 2 * length; k += 2) {
        product[k] = a[k] * b[k] - a[k + 1] * b[k + 1];
        product[k + 1] = a[k] * b[k + 1] + a[k + 1] * b[k];
    }
    std::fill(out + length, out + size, 0.f);
}

RFCLASS_CLONED
Peak strongest_peak(const std::complex<float>* spectrum, int size) {
    float *power = scratch(2 * size + 2), *sums = power + size + 2;
    powers(spectrum, size, power + 1);
    power[0] = power[size], power[size + 1] = power[1];
    for (int k = 0; k < size; ++k) sums[k] = power[k] + power[k + 1] + power[k + 2];
    const float top = highest(sums, size);
    const int at = int(std::find(sums, sums + size - 1, top) - sums);
    return {at + (power[at + 2] - power[at]) / (top + kTiny), top, total(power + 1, size)};
}

RFCLASS_CLONED
void blank_pulses(const std::complex<float>* samples, int64_t count, int chunk,
                  std::complex<float>* out) {
    const int64_t chunks = (count + chunk - 1) / chunk;
    if (!chunks) return;
    float *levels = scratch(2 * chunks + chunk), *sorted = levels + chunks;
    float* power = sorted + chunks;
    for (int64_t c = 0; c < chunks; ++c) {
        const int size = int(std::min<int64_t>(chunk, count - c * chunk));
        powers(samples + c * chunk, size, power);
        levels[c] = sorted[c] = total(power, size) / size + kTiny;
    }
    std::nth_element(sorted, sorted + chunks / 2, sorted + chunks);
    const float median = sorted[chunks / 2], root = std::sqrt(median);
    for (int64_t c = 0; c < chunks; ++c) {
        const float scale = root / std::max(levels[c], median);
        const int64_t last = std::min((c + 1) * chunk, count);
        for (int64_t k = c * chunk; k < last; ++k) out[k] = samples[k] * scale;
    }
}

RFCLASS_CLONED
std::vector<PreambleHit> preamble_hits(const PreambleTest& test,
                                       const std::complex<float>* spectrum, float* history,
                                       int turn) {
    const int size = test.size, shift = test.shift;
    float* sums = scratch(2 * size + 3);
    powers(spectrum, size, history + turn * size);
    whiten(history + turn * size, size, test.block, sums + size);
    std::fill_n(sums, size, 0.f);
    for (const float* row = history; row < history + test.looks * size; row += size) {
        add_capped(row, row + shift, shift > 0, test.cap, size - shift, sums);
        add_capped(row + size - shift, row, 1, test.cap, shift, sums + size - shift);
    }
    std::vector<PreambleHit> hits;
    for (int tries = 0; tries < kMaxHits && highest(sums, size) > test.threshold; ++tries) {
        // Capped sums tie, so the bin is the one with most power among those over the threshold.
        int at = 0;
        float lower = 0, upper = 0;
        for (int k = 0; k < size; ++k) {
            if (sums[k] <= test.threshold) continue;
            float one = 0, other = 0;
            for (int row = 0; row < test.looks; ++row) {
                one += history[row * size + k], other += history[row * size + (k + shift) % size];
            }
            if (one + other > lower + upper) at = k, lower = one, upper = other;
        }
        const bool tone =
            is_tone(test, history, at + (upper > lower) * shift, std::max(lower, upper));
        // The two tones' amplitudes are the shares of the window that they fill.
        lower = std::sqrt(std::max(lower - test.looks, kTiny));
        upper = std::sqrt(std::max(upper - test.looks, kTiny));
        if (tone) hits.push_back({at, upper / (lower + upper), sums[at]});
        if (!shift) break;
        for (int k = -shift - shift / 8; k <= shift + shift / 8; ++k) {
            sums[(at + k + 2 * size) % size] = 0;
        }
    }
    return hits;
}

}  // namespace gr::rfclass
