// How far a signal reaches in frequency, and what the mean spectrum of its patch tells of it.
#pragma once

#include <gnuradio/rfclass/air.h>

#include <optional>
#include <vector>

namespace gr::rfclass {

constexpr double kRounding = 1e-12;  // of the peak: the noise that is left where there is no other
constexpr double kSpurDoubt = 4;     // a bin counts half if its spur has a signal's power over this

struct Band {
    int low, high;
    double power;                   // the mean square of its samples
    double noise;                   // in each bin
    double carrier;                 // the share of the power that lies in its strongest line
    double spill;                   // the power in the spare bins beside it, over its own
    double faded;                   // the share of its bins that an echo or a spur leaves too weak
    std::vector<double> densities;  // what each bin holds, from the one below `low`

    int bins() const { return high - low; }
    // The densities without their narrow peaks: on a skirt, those may be other signals.
    std::vector<double> smooth() const;
    int spare() const { return bins() / 2; }
    double level() const { return power / (noise * bins()); }
};

// A signal that is known already.
struct Neighbour {
    Patch patch;
    double power;
    const Band* band;  // as it was last measured, or null
    bool spurious;
};

// `on` says which of the patch's frames count; all do if it is null.
Band measure_band(const Air& air, const Patch& patch, const bool* on, double gain);

// The band of the signal that is strongest in the patch, among the others.
std::optional<Band> find_band(const Air& air, const Patch& patch, const bool* on, double gain,
                              const std::vector<Neighbour>& others);

}  // namespace gr::rfclass
