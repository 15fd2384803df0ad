#include <gnuradio/rfclass/runs.h>

#include <algorithm>

namespace gr::rfclass {

void local_mean(const float* values, int64_t count, int64_t length, float* out) {
    double sum = 0;
    for (int64_t k = 0, start = 0, stop = 0; k < count; ++k) {
        const int64_t first = k - length / 2;
        for (; stop < std::min(first + length, count); ++stop) sum += values[stop];
        for (; start < first; ++start) sum -= values[start];
        out[k] = sum / (stop - start);
    }
}

std::pair<int64_t, int64_t> run_around(const bool* on, const bool* unseen, int64_t count,
                                       int64_t anchor, int64_t pause) {
    const auto last = [&](int step) {
        int64_t found = anchor, off = 0;
        for (int64_t k = anchor + step; k >= 0 && k < count && off <= pause; k += step) {
            if (on[k]) {
                found = k, off = 0;
            } else {
                off += !(unseen && unseen[k]);
            }
        }
        return found;
    };
    return {last(-1), last(1) + 1};
}

}  // namespace gr::rfclass
