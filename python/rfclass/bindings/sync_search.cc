#include <gnuradio/rfclass/sync_search.h>

#include <algorithm>

#include "binding.h"

using namespace gr::rfclass;

namespace {

SyncPattern pattern(Chips preamble, std::vector<Chips> words, std::vector<double> rates,
                    double least_deviation, double most_deviation) {
    const auto unequal = [&](const Chips& word) { return word.size() != words[0].size(); };
    if (words.empty() || words[0].size() < 4 || std::any_of(words.begin(), words.end(), unequal) ||
        std::any_of(rates.begin(), rates.end(), [](double rate) { return !(rate > 0); })) {
        throw py::value_error("words must have one length of 4 or more, and rates be positive");
    }
    return {preamble, words, rates, least_deviation, most_deviation};
}

std::vector<SyncMatch> find(const std::vector<const SyncPattern*>& patterns, const Samples& samples,
                            double sample_rate, int64_t searched) {
    const py::gil_scoped_release release;
    return find_syncs(patterns, samples.data(), samples.size(), sample_rate, searched);
}

const Binding binding([](py::module_& module) {
    py::class_<SyncPattern>(module, "SyncPattern").def(py::init(&pattern));
    py::class_<SyncMatch>(module, "SyncMatch")
        .def_readonly("clear", &SyncMatch::clear)
        .def_readonly("open", &SyncMatch::open)
        .def_readonly("likeness", &SyncMatch::likeness)
        .def_readonly("position", &SyncMatch::position)
        .def_readonly("against", &SyncMatch::against)
        .def_readonly("rate", &SyncMatch::rate)
        .def_readonly("centre", &SyncMatch::centre)
        .def_readonly("deviation", &SyncMatch::deviation);
    module.def("find_syncs", &find);
});

}  // namespace
