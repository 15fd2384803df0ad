// Find a preamble and a sync word in FSK or OOK, from its frequency or its envelope.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::rfclass {

using Chips = std::vector<float>;  // each is -1 or 1

struct SyncPattern {
    Chips preamble;
    std::vector<Chips> words;  // of one length; any one follows the preamble
    // Chips a second, in groups. The rest of a group is tried if its first shows a preamble.
    std::vector<std::vector<double>> rates;
    double least_deviation, most_deviation;  // in hertz; both are 0 for OOK
};

struct SyncMatch {
    bool clear = false;   // every chip of the word is beyond doubt
    bool open = false;    // a preamble runs on past the last sample
    double likeness = 0;  // the correlation coefficient of the chips heard and the pattern
    double position = 0;  // the sample at which the word begins
    double against = 0;   // nats that the chips of the word that look wrong weigh
    double rate = 0, centre = 0, deviation = 0;
};

// For each pattern its first clear match, or else its best. Stops at a pattern with a clear one.
// Matches that lie wholly in the first `searched` samples may be left out.
std::vector<SyncMatch> find_syncs(const std::vector<const SyncPattern*>& patterns,
                                  const std::complex<float>* samples, int64_t count,
                                  double sample_rate, int64_t searched);

}  // namespace gr::rfclass
