#include <gnuradio/rfclass/channel.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "vector.h"

namespace gr::rfclass {
namespace {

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

RFCLASS_INLINED std::complex<float> filtered(const float* taps, int length, const float* re,
                                             const float* im) {
    Floats sums[4] = {};
    for (int k = 0; k < length; k += 2 * kWidth) {
        const Floats even = load(taps + k), odd = load(taps + k + kWidth);
        sums[0] += even * load(re + k), sums[1] += odd * load(re + k + kWidth);
        sums[2] += even * load(im + k), sums[3] += odd * load(im + k + kWidth);
    }
    return {sum(sums[0] + sums[1]), sum(sums[2] + sums[3])};
}

}  // namespace

RFCLASS_CLONED
void channelise(const ChannelFilter& filter, const std::complex<float>* samples,
                int64_t sample_count, std::complex<float>* out, int64_t count) {
    const int64_t room = filter.length + std::max(kStretch, 2 * filter.length);
    thread_local std::vector<float> scratch;
    scratch.resize(std::max<size_t>(scratch.size(), 2 * room));
    float *re = scratch.data(), *im = re + room;
    const Mixer mixer(filter.turns, filter.dc);
    const auto place = [&](int64_t k) {
        return filter.first + k * filter.step + .5 / filter.phases;
    };
    const int64_t end = int64_t(std::floor(place(count - 1))) - filter.middle + filter.length;
    int64_t start = INT64_MIN / 2, stop = start;  // the samples that the scratch holds
    for (int64_t k = 0; k < count; ++k) {
        const double position = place(k), whole = std::floor(position);
        const int64_t first = int64_t(whole) - filter.middle;
        if (first + filter.length > stop) {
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
        const int phase = std::min(int((position - whole) * filter.phases), filter.phases - 1);
        out[k] = filtered(filter.taps + int64_t{phase} * filter.length, filter.length,
                          re + (first - start), im + (first - start));
    }
}

}  // namespace gr::rfclass
