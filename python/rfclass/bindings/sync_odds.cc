#include <gnuradio/rfclass/sync_odds.h>

#include <algorithm>

#include "binding.h"

using namespace gr::rfclass;

namespace {

using Bits = std::vector<int>;

struct SyncWords {
    Bits period;
    std::vector<std::vector<Bits>> words;
};

SyncWords sync_words(Bits period, std::vector<std::vector<Bits>> words) {
    const auto binary = [](const Bits& bits) {
        return std::all_of(bits.begin(), bits.end(), [](int bit) { return bit == 0 || bit == 1; });
    };
    bool sound = !period.empty() && words.size() == period.size() && binary(period);
    for (const auto& choices : words) sound &= std::all_of(choices.begin(), choices.end(), binary);
    if (!sound) throw py::value_error("give a list of binary words for each chip of the period");
    return {period, words};
}

SyncOdds odds(const SyncWords& sync, const Samples& samples, int samples_a_chip, double offset,
              double index, double gain, double wander) {
    if (samples_a_chip < 1 || !(wander > .05)) {
        throw py::value_error("a chip needs a sample, and the phase a wander above 0.05");
    }
    const py::gil_scoped_release release;
    return sync_odds({samples_a_chip, offset, index, gain, wander}, samples.data(),
                     samples.size() / samples_a_chip, sync.period, sync.words);
}

const Binding binding([](py::module_& module) {
    py::class_<SyncWords>(module, "SyncWords").def(py::init(&sync_words));
    py::class_<SyncOdds>(module, "SyncOdds")
        .def_readonly("signal", &SyncOdds::signal)
        .def_readonly("preamble", &SyncOdds::preamble)
        .def_readonly("sync", &SyncOdds::sync)
        .def_readonly("posterior", &SyncOdds::posterior)
        .def_readonly("preamble_end", &SyncOdds::preamble_end)
        .def_readonly("sync_start", &SyncOdds::sync_start);
    module.def("sync_odds", &odds);
});

}  // namespace
