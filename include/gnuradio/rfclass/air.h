// The detector's view of the recent stream, which its kernels share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace gr::rfclass {

// Frames `start` to `stop` of bins `low` to `high`.
struct Patch {
    int64_t start, stop;
    int low, high;

    int64_t frames() const { return stop - start; }
    int bins() const { return high - low; }
    int64_t shared_frames(const Patch& other) const {
        return std::min(stop, other.stop) - std::max(start, other.start);
    }
    int shared_bins(int other_low, int other_high) const {
        return std::min(high, other_high) - std::max(low, other_low);
    }
};

struct Air {
    const float *power, *gains;   // rings of `history` frames: [frame][bin], and [frame]
    const double *noise, *spurs;  // of each bin; the noise is to be multiplied by the gain
    double usual_gain;
    int history, bins;

    const float* frame(int64_t number) const { return power + number % history * bins; }
};

// Independent noise powers in a patch. Hann windows make neighbouring bins alike.
inline double looks_in(double frames, double bins) { return 0.95 * frames * (0.515 * bins + 0.45); }

// What a mean of `looks` unit noise powers passes as rarely as a Gaussian does `sigmas`. This is
// Wilson and Hilferty's approximation, which errs on the safe side for few looks.
inline double gamma_quantile(double sigmas, double looks) {
    const double root = 1 - 1 / (9 * looks) + sigmas / (3 * std::sqrt(looks));
    return root * root * root;
}

}  // namespace gr::rfclass
