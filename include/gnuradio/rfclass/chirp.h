// Kernels that find linear chirps, as LoRa's are.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::rfclass {

// For each lag d, the mean phasor of the phase's second difference over d samples.
void curvatures(const std::complex<float>* samples, int count, const int* lags, int lag_count,
                std::complex<float>* out);

// A window of samples times a reference, then zeros up to `size`.
void windowed(const std::complex<float>* samples, const std::complex<float>* reference, int length,
              int size, std::complex<float>* out);

struct Peak {
    float bin, power, total;  // the best three adjacent bins: their centroid and sum; all bins' sum
};

Peak strongest_peak(const std::complex<float>* spectrum, int size);

// Divides each chunk by its power, unless that is below the median, which comes out as 1.
void blank_pulses(const std::complex<float>* samples, int64_t count, int chunk,
                  std::complex<float>* out);

struct PreambleTest {
    int size, looks;  // bins in a spectrum, and spectra that are added
    int shift;        // bins between the two tones of a chirp that straddles a window; 0 if none
    int block;        // bins that share an estimate of the noise
    float cap, threshold;  // on one look's share of the sum, and on the sum
};

struct PreambleHit {
    int bin;            // of the first tone
    float second, sum;  // the share of a window that the second tone fills
};

// Puts the spectrum's power over its local mean in row `turn` of history[looks][size], and returns
// the strongest places where the rows agree.
std::vector<PreambleHit> preamble_hits(const PreambleTest& test,
                                       const std::complex<float>* spectrum, float* history,
                                       int turn);

}  // namespace gr::rfclass
