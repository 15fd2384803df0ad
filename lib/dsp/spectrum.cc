#include "spectrum.h"

#include <numeric>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr int kMostFrames = 768, kSmoothBins = 65;
constexpr double kRipple = 2;  // of a skirt, over its running median
constexpr double kFade = 0.1;  // of its mean density; a bin with less has faded

double total(const std::vector<double>& values, int first, int stop) {
    return std::accumulate(values.begin() + std::max(first, 0),
                           values.begin() + std::min<int>(stop, values.size()), 0.0);
}

RFCLASS_CLONED
void add_frames(const Air& air, const Patch& patch, const bool* on, int64_t step, float weight,
                float* __restrict sums) {
    for (int64_t k = 0; k < patch.frames(); k += step) {
        if (on && !on[k]) continue;
        const float* power = air.frame(patch.start + k) + patch.low;
        for (int bin = 0, bins = patch.bins(); bin < bins; ++bin) sums[bin] += weight * power[bin];
    }
}

}  // namespace

std::vector<double> Band::smooth() const {
    std::vector<double> clipped = densities, window(kSmoothBins);
    const int size = densities.size(), half = kSmoothBins / 2;
    for (int k = half; k + half < size; ++k) {  // not at its ends, where a skirt is steep
        std::copy_n(densities.begin() + k - half, kSmoothBins, window.begin());
        std::nth_element(window.begin(), window.begin() + half, window.end());
        clipped[k] = std::min(clipped[k], kRipple * window[half]);
    }
    return clipped;
}

Spectrum::Spectrum(const Air& air, const Patch& patch, const bool* on, double gain)
    : low(patch.low), noise(patch.bins()), spurs(patch.bins()), heard(patch.bins()) {
    const int64_t step = patch.frames() / kMostFrames + 1;
    for (int64_t k = 0; k < patch.frames(); k += step) frames += !on || on[k];
    frames = std::max(frames, 1);
    std::vector<float> mean(patch.bins());
    add_frames(air, patch, on, step, 1.f / frames, mean.data());
    const double rounding = kRounding * *std::max_element(mean.begin(), mean.end());
    for (int k = 0; k < patch.bins(); ++k) {
        noise[k] = air.noise[low + k] * gain + rounding;
        spurs[k] = air.spurs[low + k] * std::max(gain / air.usual_gain, 1.0);
        heard[k] = std::max(mean[k] - spurs[k], 0.0) - noise[k];  // a spur may have gone
    }
    excess = heard;
}

Band Spectrum::band(int band_low, int band_high) const {
    const int first = band_low - low, stop = band_high - low;
    Band band{band_low, band_high, 0, total(noise, first, stop) / (stop - first), 0, 0, 0, {}};
    auto& densities = band.densities;
    densities.assign(excess.begin() + std::max(first - 1, 0),
                     excess.begin() + std::min(stop + 1, size()));
    band.power = std::max(total(excess, first - 1, stop + 1), 1e-3 * band.noise);
    const int peak = std::max_element(densities.begin(), densities.end()) - densities.begin();
    band.carrier = total(densities, peak - 1, peak + 2) / band.power;
    band.spill = total(heard, first - band.spare(), stop + band.spare()) / band.power - 1;
    const double faint = kFade * band.power / band.bins() + band.noise;
    for (int k = first; k < stop; ++k) {
        const bool doubtful = kSpurDoubt * spurs[k] > band.power;
        band.faded += (doubtful ? 1 : std::clamp(1 - excess[k] / faint, 0.0, 1.0)) / band.bins();
    }
    return band;
}

Band measure_band(const Air& air, const Patch& patch, const bool* on, double gain) {
    const Patch wider{patch.start, patch.stop, std::max(patch.low - 1, 0),
                      std::min(patch.high + 1, air.bins)};
    return Spectrum(air, wider, on, gain).band(patch.low, patch.high);
}

}  // namespace gr::rfclass
