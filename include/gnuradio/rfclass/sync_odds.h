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

using Bits = std::vector<int>;  // each is 0 or 1

// The words of one protocol. Those at [k] may begin at chips whose number leaves k over a period.
using SyncWords = std::vector<std::vector<Bits>>;

// In nats. A word that is less likely than random chips is left out.
struct WordOdds {
    double nats = -1e30;       // one of the words after the preamble, against random chips there
    double posterior = -1e30;  // the log of the likeliest word's probability, at its best place
    int start = 0;             // the chip at which that is
};

struct SyncOdds {
    double signal;    // random chips against noise, less a term that only the amplitude sets
    double preamble;  // a preamble from the first chip on, against random chips
    int preamble_end;
    std::vector<WordOdds> words;  // for each protocol
};

// `period` is the preamble from the first chip until it repeats.
SyncOdds sync_odds(const FskModel& model, const std::complex<float>* samples, int chips,
                   const Bits& period, const std::vector<SyncWords>& protocols);

}  // namespace gr::rfclass
