#include <gnuradio/rfclass/gate.h>

#include <optional>

#include "binding.h"

using namespace gr::rfclass;

namespace {

// The spectrogram, the gains, the noise, the spurs and the usual gain.
using Planes = std::tuple<Array<float>, Array<float>, Array<double>, Array<double>, double>;
using Corners = std::tuple<int64_t, int64_t, int, int>;
using Others = std::vector<std::tuple<Corners, double, const Band*, bool>>;
using Flags = std::optional<Array<bool>>;

Air air_of(const Planes& planes) {
    const auto& [power, gains, noise, spurs, gain] = planes;
    require(power.ndim() == 2 && power.size() && gains.size() == power.shape(0) &&
                noise.size() == power.shape(1) && spurs.size() == noise.size(),
            "the floor does not fit the spectrogram");
    return {power.data(), gains.data(),      noise.data(),     spurs.data(),
            gain,         int(gains.size()), int(noise.size())};
}

Patch patch_of(const Corners& corners) {
    const auto [start, stop, low, high] = corners;
    return {start, stop, low, high};
}

Patch patch_in(const Air& air, const Corners& corners, const Flags& on) {
    const Patch patch = patch_of(corners);
    require(patch.start >= 0 && patch.frames() > 0 && patch.low >= 0 && patch.bins() > 0 &&
                patch.high <= air.bins && (!on || on->size() == patch.frames()),
            "the patch does not fit the spectrogram");
    return patch;
}

std::vector<Neighbour> neighbours_of(const Others& others) {
    std::vector<Neighbour> neighbours;
    for (const auto& [corners, power, band, spurious] : others)
        neighbours.push_back({patch_of(corners), power, band, spurious});
    return neighbours;
}

Band measured(const Planes& planes, const Corners& corners, const Flags& on, double gain) {
    const Air air = air_of(planes);
    return measure_band(air, patch_in(air, corners, on), on ? on->data() : nullptr, gain);
}

std::optional<Band> found(const Planes& planes, const Corners& corners, const Flags& on,
                          double gain, const Others& others) {
    const Air air = air_of(planes);
    return find_band(air, patch_in(air, corners, on), on ? on->data() : nullptr, gain,
                     neighbours_of(others));
}

Gate gate_for(const Planes& planes, const Band& band, double gain, int spare) {
    const Air air = air_of(planes);
    require(band.high <= air.bins && spare >= 0, "the band does not fit the spectrogram");
    return Gate(air, band, gain, spare);
}

py::tuple presence(const Gate& gate, const Planes& planes, int64_t start, int64_t stop,
                   const Others& others) {
    require(0 <= start && start < stop, "the gate needs a frame");
    Array<float> excess(stop - start);
    Array<bool> on(stop - start), firm(stop - start), hidden(stop - start);
    gate.presence(
        air_of(planes), start, stop, neighbours_of(others),
        {excess.mutable_data(), on.mutable_data(), firm.mutable_data(), hidden.mutable_data()});
    return py::make_tuple(start, excess, on, firm, hidden);
}

const Binding binding([](py::module_& module) {
    py::class_<Band>(module, "Band")
        .def_readonly("low", &Band::low)
        .def_readonly("high", &Band::high)
        .def_readwrite("power", &Band::power)
        .def_readonly("noise", &Band::noise)
        .def_readonly("carrier", &Band::carrier)
        .def_readonly("spill", &Band::spill)
        .def_readonly("faded", &Band::faded)
        .def_property_readonly("spare", &Band::spare)
        .def_property_readonly("level", &Band::level)
        .def_property_readonly("smooth",
                               [](const Band& band) {
                                   return Array<double>(band.densities.size(),
                                                        band.smooth().data());
                               })
        .def_property_readonly("densities", [](const Band& band) {
            return Array<double>(band.densities.size(), band.densities.data());
        });
    py::class_<Gate>(module, "Gate")
        .def(py::init(&gate_for))
        .def_property_readonly("smoothing", &Gate::smoothing)
        .def("presence", &presence);
    module.def("measure_band", &measured);
    module.def("find_band", &found);
    module.def("looks_in", py::vectorize(&looks_in));
    module.def("gamma_quantile", py::vectorize(&gamma_quantile));
    module.attr("ROUNDING") = kRounding;
});

}  // namespace
