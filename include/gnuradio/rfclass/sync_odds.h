// The odds that noisy FSK holds a sync word, summed over every path of the carrier's phase.
#pragma once

#include <complex>
#include <vector>

namespace gr::rfclass {

struct FskModel {
    int samples_a_chip;
    double offset;  // of the carrier, in cycles a sample
    double index;   // the modulation index
    double gain;    // of a chip's sum of samples, to nats: twice the amplitude over the noise
    double wander;  // of the phase, in radians a chip
};

// All in nats.
struct SyncOdds {
    double signal;     // random chips against noise, less a term that only the amplitude sets
    double preamble;   // a preamble from the first chip on, against random chips
    double sync;       // one of the words after the preamble, against random chips after it
    double posterior;  // the log of the likeliest word's probability, where it is likeliest
    int preamble_end, sync_start;  // in chips
};

// `period` is the preamble from the first chip until it repeats. `words[k]` may begin at chips
// whose number leaves k over the period. Chips are 0 or 1.
SyncOdds sync_odds(const FskModel& model, const std::complex<float>* samples, int chips,
                   const std::vector<int>& period,
                   const std::vector<std::vector<std::vector<int>>>& words);

}  // namespace gr::rfclass
