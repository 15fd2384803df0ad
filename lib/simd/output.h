// From the lanes to the caller's arrays.
#pragma once

#include "vector.h"

namespace gr::rfclass::RFCLASS_ISA {

// Writes the result of each lane's window number `window`, whose scores are `pitch` apart.
// Of equal scores the first wins, as in numpy.
RFCLASS_INLINE void deliver(const Lane* lanes, int window, Vec* scores, int classes,
                            ptrdiff_t pitch) {
    Vec top = scores[0];
    Ints best{}, label{};
    for (int k = 1; k < classes; ++k) {
        label += 1;
        best = scores[k * pitch] > top ? label : best;
        top = max(scores[k * pitch], top);
    }
    for (int index = 0; index < kLanes; ++index) {
        const Lane& lane = lanes[index];
        if (window >= lane.windows) continue;
        const ptrdiff_t row = ptrdiff_t{window} * lane.window_step;
        lane.best[row] = static_cast<int16_t>(best[index]);
        if (!lane.scores) continue;
        for (int k = 0; k < classes; ++k) {
            lane.scores[row * classes + k] = lane_of(scores[k * pitch], index);
        }
    }
}

}  // namespace gr::rfclass::RFCLASS_ISA
