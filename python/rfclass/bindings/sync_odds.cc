#include <gnuradio/rfclass/sync_odds.h>

#include <algorithm>

#include "binding.h"

using namespace gr::rfclass;

namespace {

struct Framing {
    Bits period;
    std::vector<SyncWords> protocols;
};

Framing framing(Bits period, std::vector<SyncWords> protocols) {
    const auto binary = [](const Bits& bits) {
        return std::all_of(bits.begin(), bits.end(), [](int bit) { return bit == 0 || bit == 1; });
    };
    bool sound = !period.empty() && binary(period);
    for (const SyncWords& words : protocols) {
        sound &= words.size() == period.size();
        for (const auto& some : words) sound &= std::all_of(some.begin(), some.end(), binary);
    }
    if (!sound) throw py::value_error("give a list of binary words for each chip of the period");
    return {period, protocols};
}

SyncOdds odds(const Framing& sync, const Samples& samples, int samples_a_chip, double offset,
              double index, double gain, double wander) {
    if (samples_a_chip < 1 || !(wander > .05)) {
        throw py::value_error("a chip needs a sample, and the phase a wander above 0.05");
    }
    const py::gil_scoped_release release;
    return sync_odds({samples_a_chip, offset, index, gain, wander}, samples.data(),
                     samples.size() / samples_a_chip, sync.period, sync.protocols);
}

const Binding binding([](py::module_& module) {
    py::class_<Framing>(module, "Framing").def(py::init(&framing));
    py::class_<WordOdds>(module, "WordOdds")
        .def_readonly("nats", &WordOdds::nats)
        .def_readonly("posterior", &WordOdds::posterior)
        .def_readonly("start", &WordOdds::start);
    py::class_<SyncOdds>(module, "SyncOdds")
        .def_readonly("signal", &SyncOdds::signal)
        .def_readonly("preamble", &SyncOdds::preamble)
        .def_readonly("preamble_end", &SyncOdds::preamble_end)
        .def_readonly("words", &SyncOdds::words);
    module.def("sync_odds", &odds);
});

}  // namespace
