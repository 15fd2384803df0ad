#include <gnuradio/rfclass/keying.h>

#include <algorithm>
#include <cmath>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr int kProbes = 512;  // places at which a smoothing is judged
constexpr int kSmoothings[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128};
constexpr int kLeastLooks = 32;  // with fewer independent values, noise too may show two levels
constexpr float kClear = 1.7f, kPerfect = 5;  // separations; that of Gaussian noise is 1.32
constexpr float kHysteresis = 0.15f;          // of the distance between the levels

// atan2 to 1e-5 radians, in a form that vectorises.
RFCLASS_INLINED float angle(float x, float y) {
    const float ax = std::abs(x), ay = std::abs(y);
    const float t = std::min(ax, ay) / std::max(std::max(ax, ay), 1e-37f), s = t * t;
    float a =
        t * (0.999866f + s * (-0.3302995f + s * (0.180141f + s * (-0.085133f + s * 0.0208351f))));
    a = ay > ax ? float(M_PI_2) - a : a;
    return std::copysign(x < 0 ? float(M_PI) - a : a, y);
}

// Running sums of the amplitude, or of each sample times the conjugate of an earlier one.
// Averaging before the angle is taken keeps the discriminator from clicking in noise.
struct Sums {
    std::vector<double> re, im;
    int64_t count;
    int lag;

    RFCLASS_INLINED void fill(const std::complex<float>* samples, int64_t size, int of_lag) {
        lag = of_lag, count = size - lag;
        re.resize(std::max<size_t>(re.size(), size + 1)), im.resize(re.size());
        const float* x = reinterpret_cast<const float*>(samples);
        double real = 0, imag = 0;
        re[0] = im[0] = 0;
        for (int64_t k = 0; k < count; ++k, x += 2) {
            if (lag) {
                re[k + 1] = real += x[2 * lag] * x[0] + x[2 * lag + 1] * x[1];
                im[k + 1] = imag += x[2 * lag + 1] * x[0] - x[2 * lag] * x[1];
            } else {
                re[k + 1] = real += std::sqrt(x[0] * x[0] + x[1] * x[1]);
            }
        }
    }

    // At most kProbes moving averages, of which the kth begins at place(k).
    template <typename Place>
    RFCLASS_INLINED void average(int smoothing, int size, Place place, float* out) const {
        float imag[kProbes];
        for (int k = 0; k < size; ++k) {
            const int64_t at = place(k);
            out[k] = float(re[at + smoothing] - re[at]) * (1.f / smoothing);
            if (lag) imag[k] = float(im[at + smoothing] - im[at]) * (1.f / smoothing);
        }
        if (lag) {
            for (int k = 0; k < size; ++k) out[k] = angle(out[k], imag[k]);
        }
    }
};

// Two-means clustering of kProbes values.
RFCLASS_INLINED Keying two_levels(const float* values) {
    const Floats zero = {}, one = zero + 1;
    Floats all = {}, squares = {};
    for (int k = 0; k < kProbes; k += kWidth) all += load(values + k);
    const float mean = sum(all) / kProbes;
    for (int k = 0; k < kProbes; k += kWidth) {
        squares += (load(values + k) - mean) * (load(values + k) - mean);
    }
    Keying found;
    found.low = found.high = mean;
    for (int round = 0; round < 6; ++round) {
        const float middle = (found.low + found.high) / 2 - mean;
        Floats counts = {}, firsts = {}, seconds = {};
        for (int k = 0; k < kProbes; k += kWidth) {
            const Floats value = load(values + k) - mean, above = value > middle ? one : zero;
            counts += above, firsts += above * value, seconds += above * value * value;
        }
        const float highs = sum(counts), lows = kProbes - highs;
        if (highs < 2 || lows < 2) break;
        const float high = sum(firsts) / highs, low = -sum(firsts) / lows;
        const float spreads =
            std::sqrt(std::max(sum(seconds) / highs - high * high, 0.f)) +
            std::sqrt(std::max((sum(squares) - sum(seconds)) / lows - low * low, 0.f));
        found.low = mean + low, found.high = mean + high;
        found.separation = (high - low) / (spreads + 1e-3f * (high - low));
    }
    return found;
}

RFCLASS_INLINED void find_edges(const Sums& sums, Keying& keying) {
    const int hop = std::max(keying.smoothing / 4, 1);
    const int64_t count = (sums.count - keying.smoothing) / hop + 1;
    const float middle = (keying.low + keying.high) / 2;
    const float margin = kHysteresis * (keying.high - keying.low);
    const double delay = (keying.smoothing - 1 + sums.lag) / 2.;
    float values[kProbes], last = 0;
    double crossing = 0;
    bool high = false;
    for (int64_t first = 0; first < count; first += kProbes) {
        const int size = std::min<int64_t>(kProbes, count - first);
        sums.average(keying.smoothing, size, [=](int k) { return (first + k) * hop; }, values);
        if (first == 0) last = values[0] - middle, keying.starts_high = high = last > 0;
        for (int k = 0; k < size; ++k) {
            const float value = values[k] - middle;
            if ((value > 0) != (last > 0)) crossing = first + k - double(value / (value - last));
            if (high ? value < -margin : value > margin) {
                high = !high;
                keying.edges.push_back(crossing * hop + delay);
            }
            last = value;
        }
    }
}

}  // namespace

RFCLASS_CLONED
Keying slice(const std::complex<float>* samples, int64_t count, int lag) {
    Keying best;
    if (count < 4 + lag) return best;
    thread_local Sums sums;
    sums.fill(samples, count, lag);
    for (const int smoothing : kSmoothings) {
        if (smoothing > 1 && smoothing * kLeastLooks > sums.count) break;
        // Steps of the golden ratio spread the probes evenly, and fall in with no symbol clock.
        const uint64_t places = sums.count - smoothing + 1;
        const auto place = [=](int k) { return uint32_t(k * 0x9E3779B9u) * places >> 32; };
        float values[kProbes];
        sums.average(smoothing, kProbes, place, values);
        Keying tried = two_levels(values);
        tried.smoothing = smoothing;
        if (tried.separation > best.separation) best = tried;
        // Past the first clear peak, smoothing would find the packets in place of their pulses.
        const bool past = best.separation > kClear && tried.separation < 0.93f * best.separation;
        if (past || best.separation > kPerfect) break;
    }
    if (best.separation > 0) find_edges(sums, best);
    return best;
}

}  // namespace gr::rfclass
