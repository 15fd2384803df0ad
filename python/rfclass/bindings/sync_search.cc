#include <gnuradio/rfclass/sync_search.h>

#include "binding.h"

using namespace gr::rfclass;

namespace {

SyncPattern pattern(Chips preamble, std::vector<Chips> words,
                    std::vector<std::vector<double>> rates, double least_deviation,
                    double most_deviation) {
    bool sound = !words.empty() && words[0].size() >= 4;
    for (const Chips& word : words) sound &= word.size() == words[0].size();
    for (const auto& near : rates) {
        for (const double rate : near) sound &= rate > 0;
    }
    if (!sound) throw py::value_error("words need one length of 4 or more, and rates be positive");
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
