#include <gnuradio/rfclass/line_pairs.h>

#include <tuple>

#include "binding.h"

using namespace gr::rfclass;

namespace {

std::vector<std::tuple<double, float, float>> pairs_of(const Samples& spectrum, int block,
                                                       float threshold) {
    if (spectrum.size() < 32 || block < 32) throw py::value_error("too few bins");
    std::vector<std::tuple<double, float, float>> found;
    const py::gil_scoped_release release;
    for (const auto& pair : line_pairs(spectrum.data(), spectrum.size(), block, threshold)) {
        found.emplace_back(pair.bin, pair.power, pair.noise);
    }
    return found;
}

const Binding binding([](py::module_& module) { module.def("line_pairs", &pairs_of); });

}  // namespace
