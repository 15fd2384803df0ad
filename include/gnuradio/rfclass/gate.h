// Whether a signal is on, frame by frame.
#pragma once

#include <gnuradio/rfclass/band.h>

#include <array>

namespace gr::rfclass {

// Each has a value for each frame.
struct Presence {
    float* excess;  // over the noise
    bool* on;
    bool* firm;    // on, and too strong for a blip of interference
    bool* hidden;  // by a stronger signal in its band
};

// Compares a band with the floor, and with guard bands beside it, which splatter fills too.
class Gate {
public:
    // It listens to `spare` more bins on each side of the band.
    Gate(const Air& air, const Band& band, double gain, int spare);

    int smoothing() const { return smoothing_; }
    void presence(const Air& air, int64_t start, int64_t stop, const std::vector<Neighbour>& others,
                  const Presence& out) const;

private:
    // A weighted mean over some bins, in units of their noise.
    struct Mean {
        int low = 0, high = 0;
        std::vector<float> shares, weights;
        double spurs = 0;
    };
    struct Series;

    Mean mean_of(int low, int high, std::vector<float> shares) const;
    void measure(const Air& air, const Mean& mean, int64_t start, int64_t stop, float* out) const;
    void leave_out(const Air& air, const std::vector<Neighbour>& others, Series& series) const;
    void allow_for(const Neighbour& other, Series& series, bool* hidden) const;
    bool is_narrow(const Patch& other) const;

    int low_, high_, first_, last_;  // the band, and the band with its guards
    double power_, level_, gain_, threshold_, guard_peak_;
    int smoothing_ = 1;
    bool wide_;
    std::vector<float> scale_, spurs_;  // from `first_`
    std::array<Mean, 3> means_;         // the band, and the two guards
};

}  // namespace gr::rfclass
