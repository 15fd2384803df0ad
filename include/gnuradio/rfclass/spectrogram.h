// The detector's passes over every sample: the two sides of its FFT, the gain, and CFAR.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::rfclass {

constexpr int kCellFrames = 4, kCellBins = 2;  // the smallest cell that CFAR tests
constexpr int kTimeScales = 4, kTimeFactor = 4;

// Frame k is samples k * bins / 2 onward, times the window, which has each weight twice.
void window_frames(const std::complex<float>* samples, const float* window, int bins, int frames,
                   std::complex<float>* out);

// power is [frames][bins], and cells [frames / kCellFrames][bins / kCellBins] their means.
void frame_power(const std::complex<float>* spectra, int bins, int frames, float* power,
                 float* cells);

// For each row of cells, the given quantile of cell / floor, over the columns listed.
void row_quantiles(const float* cells, int rows, int columns, const float* floor,
                   const int32_t* chosen, int chosen_count, float quantile, float* out);

struct Hit {
    double start, stop, low, high;  // frames and bins
    double power;                   // the mean in a bin, less the floor
    double score;                   // in standard deviations of the noise, but for a factor
};

struct CfarFloor {
    const float *noise, *spurs;             // of each column
    const float *noise_gains, *spur_gains;  // of each row
};

// Cells are averaged over 4^i rows and 2^j columns. A hit is a peak in frequency that is
// thresholds[i][j] times the floor, and as many times the col that parts it from any higher peak.
std::vector<Hit> cfar(const float* cells, int rows, int columns, const CfarFloor& floor,
                      const float* thresholds, int band_scales);

}  // namespace gr::rfclass
