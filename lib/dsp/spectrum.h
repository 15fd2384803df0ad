// The mean spectrum of a patch.
#pragma once

#include <gnuradio/rfclass/band.h>

namespace gr::rfclass {

// Its arrays begin at the patch's lowest bin.
struct Spectrum {
    Spectrum(const Air& air, const Patch& patch, const bool* on, double gain);

    int size() const { return excess.size(); }
    Band band(int band_low, int band_high) const;

    int low, frames = 0;
    std::vector<double> noise, spurs;
    std::vector<double> heard, excess;  // above those; known signals may be taken out of the second
};

}  // namespace gr::rfclass
