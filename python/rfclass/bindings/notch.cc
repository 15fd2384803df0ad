#include <gnuradio/rfclass/notch.h>

#include <algorithm>

#include "binding.h"

using namespace gr::rfclass;

namespace {

Samples notched(const Samples& samples, int chunk, const std::vector<double>& turns) {
    if (chunk < 1) throw py::value_error("the chunk must be positive");
    Samples output(samples.size());
    std::complex<float>* out = output.mutable_data();
    const py::gil_scoped_release release;
    std::copy_n(samples.data(), samples.size(), out);
    for (const double each : turns) notch(out, samples.size(), chunk, each);
    return output;
}

const Binding binding([](py::module_& module) { module.def("notch", &notched); });

}  // namespace
