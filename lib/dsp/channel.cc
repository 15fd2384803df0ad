#include <gnuradio/rfclass/channel.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr int kGroup = kWidth / 2;
constexpr int kTable = 256;     // samples of the mixer's table
constexpr int kStretch = 4096;  // samples that are mixed at a time, and stay in cache

std::complex<double> phasor(double turns) {
    return std::polar(1.0, 2 * M_PI * (turns - std::floor(turns)));
}

struct Mixer {
    float re[kTable], im[kTable];
    const std::complex<float> dc;

    Mixer(double turns, std::complex<float> dc) : dc(dc) {
        const std::complex<double> step = phasor(turns);
        double x = 1, y = 0;
        for (int k = 0; k < kTable; ++k) {
            re[k] = x, im[k] = y;
            const double turned = x * step.real() - y * step.imag();
            y = x * step.imag() + y * step.real(), x = turned;
        }
    }

    RFCLASS_INLINED void mix(const float* __restrict in, int count, std::complex<float> phase,
                             float* __restrict out_re, float* __restrict out_im) const {
        const float c = phase.real(), s = phase.imag(), dc_re = dc.real(), dc_im = dc.imag();
        for (int k = 0; k < count; ++k) {
            const float x = re[k] * c - im[k] * s, y = re[k] * s + im[k] * c;
            const float i = in[2 * k] - dc_re, q = in[2 * k + 1] - dc_im;
            out_re[k] = i * x - q * y, out_im[k] = i * y + q * x;
        }
    }
};

// The sums of neighbouring pairs: of `one` in lanes 0, 1, 4 and 5, and of `other` in the rest.
RFCLASS_INLINED Floats pair_sums(Floats one, Floats other) {
    return RFCLASS_SHUFFLE(one, other, 0, 2, 8, 10, 4, 6, 12, 14) +
           RFCLASS_SHUFFLE(one, other, 1, 3, 9, 11, 5, 7, 13, 15);
}

// kGroup outputs at once, which share the sums across lanes and, on the grid, their taps.
template <bool kSameTaps>
RFCLASS_INLINED Floats filtered(const float* const* taps, int length, const float* const* re,
                                int64_t to_im) {
    Floats sums[2 * kGroup] = {};
    for (int k = 0; k < length; k += kWidth) {
#pragma GCC unroll 4
        for (int out = 0; out < kGroup; ++out) {
            const Floats weights = load(taps[kSameTaps ? 0 : out] + k);
            sums[2 * out] += weights * load(re[out] + k);
            sums[2 * out + 1] += weights * load(re[out] + to_im + k);
        }
    }
    const Floats low = pair_sums(pair_sums(sums[0], sums[1]), pair_sums(sums[2], sums[3]));
    const Floats high = pair_sums(pair_sums(sums[4], sums[5]), pair_sums(sums[6], sums[7]));
    return RFCLASS_SHUFFLE(low, high, 0, 1, 2, 3, 8, 9, 10, 11) +
           RFCLASS_SHUFFLE(low, high, 4, 5, 6, 7, 12, 13, 14, 15);
}

}  // namespace

RFCLASS_CLONED
void channelise(const ChannelFilter& filter, const std::complex<float>* samples,
                int64_t sample_count, std::complex<float>* out, int64_t count) {
    const int64_t span = filter.length + int64_t(std::min<double>(kGroup, count) * filter.step) + 1;
    const int64_t room = span + std::max<int64_t>(kStretch, 2 * span);
    thread_local std::vector<float> scratch;
    scratch.resize(std::max<size_t>(scratch.size(), 2 * room));
    float *re = scratch.data(), *im = re + room;
    const Mixer mixer(filter.turns, filter.dc);
    const auto place = [&](int64_t k) {
        return filter.first + k * filter.step + .5 / filter.phases;
    };
    const int64_t end = int64_t(std::floor(place(count - 1))) - filter.middle + filter.length;
    int64_t start = INT64_MIN / 2, stop = start;  // the samples that the scratch holds
    for (int64_t k = 0; k < count; k += kGroup) {
        int64_t firsts[kGroup];
        const float *taps[kGroup], *heard[kGroup];
#pragma GCC unroll 4
        for (int each = 0; each < kGroup; ++each) {
            const double position = place(std::min(k + each, count - 1));
            const double whole = std::floor(position);
            const int phase = std::min(int((position - whole) * filter.phases), filter.phases - 1);
            firsts[each] = int64_t(whole) - filter.middle;
            taps[each] = filter.taps + int64_t{phase} * filter.length;
        }
        if (const int64_t first = firsts[0]; firsts[kGroup - 1] + filter.length > stop) {
            const int64_t kept = std::max<int64_t>(stop - first, 0);
            if (kept) {
                std::copy_n(re + (first - start), kept, re);
                std::copy_n(im + (first - start), kept, im);
            }
            start = first, stop = std::min(first + room, end);
            for (int64_t at = start + kept, size; at < stop; at += size) {
                const int64_t edge = at < 0 ? 0 : at < sample_count ? sample_count : stop;
                size = std::min<int64_t>(kTable, std::min(edge, stop) - at);
                if (at < 0 || at >= sample_count) {
                    std::fill_n(re + (at - start), size, 0.f);
                    std::fill_n(im + (at - start), size, 0.f);
                } else {
                    mixer.mix(reinterpret_cast<const float*>(samples + at), size,
                              std::complex<float>(phasor(filter.first_turn + filter.turns * at)),
                              re + (at - start), im + (at - start));
                }
            }
        }
        for (int each = 0; each < kGroup; ++each) heard[each] = re + (firsts[each] - start);
        const Floats parts = filter.phases == 1 ? filtered<true>(taps, filter.length, heard, room)
                                                : filtered<false>(taps, filter.length, heard, room);
        if (k + kGroup <= count) {
            store(reinterpret_cast<float*>(out + k), parts);
        } else {
            for (int each = 0; k + each < count; ++each)
                out[k + each] = {parts[2 * each], parts[2 * each + 1]};
        }
    }
}

}  // namespace gr::rfclass
