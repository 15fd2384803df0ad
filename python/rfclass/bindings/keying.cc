#include <gnuradio/rfclass/keying.h>

#include "binding.h"

using namespace gr::rfclass;

namespace {

py::tuple keying(const Samples& samples, int lag) {
    if (lag < 0) throw py::value_error("the lag can't be negative");
    Keying found;
    {
        const py::gil_scoped_release release;
        found = slice(samples.data(), samples.size(), lag);
    }
    return py::make_tuple(found.low, found.high, found.separation, found.smoothing,
                          found.starts_high, Array<double>(found.edges.size(), found.edges.data()));
}

const Binding binding([](py::module_& module) { module.def("keying", &keying); });

}  // namespace
