// Scores every window of a stream. Free of GNU Radio, torch and Python.
#pragma once

#include <gnuradio/rfclass/networks.h>

#include <complex>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace gr::rfclass {

// The instruction sets that both this build and this processor have, widest first.
std::vector<std::string> instruction_sets();

struct EngineOptions {
    int stride;  // samples from one window to the next
    int threads;
    std::string instruction_set;
};

class Engine {
public:
    // Both throw std::invalid_argument if the shapes or options make no sense.
    Engine(const FilterNetwork& network, const EngineOptions& options);
    Engine(const SnapshotNetwork& network, const EngineOptions& options);
    ~Engine();

    const char* method() const;
    int classes() const;
    int64_t window_count(int64_t sample_count) const;

    // The least count of windows that is worth a call. A whole tile gives the same bits in any
    // call that starts on a multiple of it, on any number of threads.
    int tile() const;

    // Fills best[window] and, unless it is null, scores[window][class]. A window that holds a
    // sample which is not finite gets NaN scores and class 0. Concurrent calls take turns.
    void run(const std::complex<float>* samples, int64_t sample_count, int16_t* best,
             float* scores);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace gr::rfclass
