#include <gnuradio/rfclass/resample.h>

#include <cstring>

namespace gr::rfclass {
namespace {

using Pair = float __attribute__((vector_size(sizeof(std::complex<float>))));

constexpr int kTogether = 12;  // outputs of one phase, which share each load of a tap

template <int Count>
void filter_phase(const Polyphase& filter, const float* taps, const std::complex<float>* samples,
                  std::complex<float>* out) {
    Pair sums[Count] = {};
    for (int tap = 0; tap < filter.length; ++tap) {
#pragma GCC unroll 16
        for (int k = 0; k < Count; ++k) {
            Pair sample;
            std::memcpy(&sample, samples + int64_t{k} * filter.down + tap, sizeof sample);
            sums[k] += sample * taps[tap];
        }
    }
#pragma GCC unroll 16
    for (int k = 0; k < Count; ++k) out[int64_t{k} * filter.up] = {sums[k][0], sums[k][1]};
}

template <int Count>
void filter_phases(const Polyphase& filter, const std::complex<float>* samples,
                   std::complex<float>* out, int64_t phases) {
    for (int64_t k = 0; k < phases; ++k) {
        const int64_t position = k * filter.down;
        filter_phase<Count>(filter, filter.taps + position % filter.up * filter.length,
                            samples + position / filter.up, out + k);
    }
}

}  // namespace

int64_t samples_needed(const Polyphase& filter, int64_t count) {
    return count ? (count - 1) * filter.down / filter.up + filter.length : 0;
}

void resample(const Polyphase& filter, const std::complex<float>* samples, std::complex<float>* out,
              int64_t count) {
    const int64_t batch = int64_t{kTogether} * filter.up;
    for (; count >= batch; count -= batch, out += batch) {
        filter_phases<kTogether>(filter, samples, out, filter.up);
        samples += int64_t{kTogether} * filter.down;
    }
    filter_phases<1>(filter, samples, out, count);
}

}  // namespace gr::rfclass
