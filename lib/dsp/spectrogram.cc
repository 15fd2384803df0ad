#include <gnuradio/rfclass/spectrogram.h>

#include <algorithm>
#include <cmath>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr float kDynamicRange = 1e-10f;  // below a row's peak; the rest is rounding
constexpr float kLeastPower = 1e-30f;

RFCLASS_INLINED float highest(const float* values, int count) {
    Floats tops = {};
    int k = 0;
    for (; k + kWidth <= count; k += kWidth) {
        const Floats next = load(values + k);
        tops = next > tops ? next : tops;
    }
    float top = 0;
    for (int lane = 0; lane < kWidth; ++lane) top = std::max(top, tops[lane]);
    for (; k < count; ++k) top = std::max(top, values[k]);
    return top;
}

// Whether the values fall below `depth` on the way from `peak` to the next higher one.
RFCLASS_INLINED bool falls(const float* values, int count, int peak, int step, float depth) {
    for (int k = peak + step; k >= 0 && k < count; k += step) {
        if (values[k] < depth) return true;
        if (step > 0 ? values[k] > values[peak] : values[k] >= values[peak]) return false;
    }
    return true;
}

RFCLASS_INLINED int halve(float* values, int count) {
    for (int k = 0; k < count / 2; ++k) values[k] = (values[2 * k] + values[2 * k + 1]) / 2;
    if (count % 2) values[count / 2] = values[count - 1];
    return (count + 1) / 2;
}

// One line of cells at every scale in frequency. It spoils `ratios` and `excess`.
RFCLASS_INLINED void search_line(float* ratios, float* excess, int columns, int first_row, int rows,
                                 const float* thresholds, int band_scales, std::vector<Hit>& hits) {
    for (int scale = 0, count = columns; scale < band_scales; ++scale) {
        const float threshold = thresholds[scale];
        if (highest(ratios, count) > threshold) {
            for (int k = 0; k < count; ++k) {
                const float depth = ratios[k] / threshold;
                if (depth > 1 && falls(ratios, count, k, -1, depth) &&
                    falls(ratios, count, k, 1, depth)) {
                    const double low = k << scale, high = std::min((k + 1) << scale, columns);
                    hits.push_back({double(first_row * kCellFrames),
                                    double((first_row + rows) * kCellFrames), low * kCellBins,
                                    high * kCellBins, excess[k],
                                    (ratios[k] - 1) * std::sqrt(rows * (high - low))});
                }
            }
        }
        halve(excess, count);
        count = halve(ratios, count);
    }
}

}  // namespace

RFCLASS_CLONED
void window_frames(const std::complex<float>* samples, const float* __restrict window, int bins,
                   int frames, std::complex<float>* out) {
    for (int64_t frame = 0; frame < frames; ++frame) {
        const float* __restrict from = reinterpret_cast<const float*>(samples) + frame * bins;
        float* __restrict to = reinterpret_cast<float*>(out + frame * bins);
        for (int k = 0; k < 2 * bins; ++k) to[k] = from[k] * window[k];
    }
}

RFCLASS_CLONED
void frame_power(const std::complex<float>* spectra, int bins, int frames, float* power,
                 float* __restrict cells) {
    static_assert(kCellFrames == 4 && kCellBins == 2);
    for (int64_t row = 0; row < frames / kCellFrames; ++row, cells += bins / kCellBins) {
        const int64_t first = row * kCellFrames * bins;
        const float* __restrict parts = reinterpret_cast<const float*>(spectra + first);
        float* __restrict to = power + first;
        for (int k = 0; k < kCellFrames * bins; ++k) {
            to[k] = parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1];
        }
        const auto column = [&](int k) {
            return (to[k] + to[bins + k]) + (to[2 * bins + k] + to[3 * bins + k]);
        };
        for (int k = 0; k < bins / 2; ++k) cells[k] = (column(2 * k) + column(2 * k + 1)) / 8;
    }
}

void row_quantiles(const float* cells, int rows, int columns, const float* floor,
                   const int32_t* chosen, int chosen_count, float quantile, float* out) {
    std::vector<float> ratios(chosen_count);
    const auto wanted = ratios.begin() + int(quantile * chosen_count);
    for (int64_t row = 0; row < rows; ++row) {
        for (int k = 0; k < chosen_count; ++k) {
            ratios[k] = cells[row * columns + chosen[k]] / floor[chosen[k]];
        }
        std::nth_element(ratios.begin(), wanted, ratios.end());
        out[row] = *wanted;
    }
}

RFCLASS_CLONED
std::vector<Hit> cfar(const float* cells, int rows, int columns, const CfarFloor& floor,
                      const float* thresholds, int band_scales) {
    // For each time scale, the sums so far of cell / floor and then of cell - floor.
    std::vector<float> sums(kTimeScales * 2 * columns);
    std::vector<Hit> hits;
    for (int row = 0; row < rows; ++row, cells += columns) {
        const float least = std::max(kDynamicRange * highest(cells, columns), kLeastPower);
        const float noise_gain = floor.noise_gains[row], spur_gain = floor.spur_gains[row];
        float* __restrict ratios = sums.data();
        for (int k = 0; k < columns; ++k) {
            const float level = floor.noise[k] * noise_gain + floor.spurs[k] * spur_gain + least;
            ratios[k] = cells[k] / level, ratios[columns + k] = cells[k] - level;
        }
        for (int scale = 0, span = 1; scale < kTimeScales && (row + 1) % span == 0;
             ++scale, span *= kTimeFactor) {
            float* line = sums.data() + scale * 2 * columns;
            if (scale + 1 < kTimeScales) {
                for (int k = 0; k < 2 * columns; ++k)
                    line[2 * columns + k] += line[k] / kTimeFactor;
            }
            search_line(line, line + columns, columns, row + 1 - span, span,
                        thresholds + scale * band_scales, band_scales, hits);
            if (scale) std::fill_n(line, 2 * columns, 0.f);
        }
    }
    return hits;
}

}  // namespace gr::rfclass
