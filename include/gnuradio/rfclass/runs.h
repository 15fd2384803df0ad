// Small passes over one series, which the detector makes thousands of times a second.
#pragma once

#include <cstdint>
#include <utility>

namespace gr::rfclass {

// A centred moving mean. Near the ends it is of fewer values.
void local_mean(const float* values, int64_t count, int64_t length, float* out);

// The start and stop of the run of true values at `anchor`, which may pause for so many values.
// Those that are `unseen`, which may be null, do not count toward a pause.
std::pair<int64_t, int64_t> run_around(const bool* on, const bool* unseen, int64_t count,
                                       int64_t anchor, int64_t pause);

}  // namespace gr::rfclass
