#include <gnuradio/rfclass/spectrogram.h>

#include <algorithm>

#include "binding.h"

using namespace gr::rfclass;

namespace {

template <typename T>
using Output = py::array_t<T, py::array::c_style>;

void windowed(const Samples& samples, const Array<float>& window, Output<std::complex<float>> out) {
    const int frames = out.shape(0), bins = out.shape(1);
    require(window.size() == 2 * bins && samples.size() >= (frames + 1) * (bins / 2),
            "the window or the samples are too short for these frames");
    std::complex<float>* to = out.mutable_data();
    const py::gil_scoped_release release;
    window_frames(samples.data(), window.data(), bins, frames, to);
}

void power_of(const Samples& spectra, Output<float> power, Output<float> cells) {
    const int frames = spectra.shape(0), bins = spectra.shape(1);
    require(power.size() == spectra.size() && frames % kCellFrames == 0 && bins % kCellBins == 0 &&
                cells.size() * kCellFrames * kCellBins == power.size(),
            "the spectra, the power and the cells differ in size");
    float *to = power.mutable_data(), *means = cells.mutable_data();
    const py::gil_scoped_release release;
    frame_power(spectra.data(), bins, frames, to, means);
}

Array<float> quantiles(const Array<float>& cells, const Array<float>& floor,
                       const Array<int32_t>& chosen, float quantile) {
    const int rows = cells.shape(0), columns = cells.shape(1);
    const auto inside = [&](int column) { return column >= 0 && column < columns; };
    require(floor.size() == columns && chosen.size() && quantile >= 0 && quantile < 1 &&
                std::all_of(chosen.data(), chosen.data() + chosen.size(), inside),
            "the floor, the columns or the quantile do not fit the cells");
    Array<float> out(rows);
    row_quantiles(cells.data(), rows, columns, floor.data(), chosen.data(), chosen.size(), quantile,
                  out.mutable_data());
    return out;
}

Array<double> hits_in(const Array<float>& cells, const Array<float>& noise,
                      const Array<float>& spurs, const Array<float>& noise_gains,
                      const Array<float>& spur_gains, const Array<float>& thresholds) {
    const int rows = cells.shape(0), columns = cells.shape(1), band_scales = thresholds.shape(1);
    require(noise.size() == columns && spurs.size() == columns && noise_gains.size() == rows &&
                spur_gains.size() == rows && thresholds.shape(0) == kTimeScales,
            "the floor or the thresholds do not fit the cells");
    const CfarFloor floor{noise.data(), spurs.data(), noise_gains.data(), spur_gains.data()};
    std::vector<Hit> hits;
    {
        const py::gil_scoped_release release;
        hits = cfar(cells.data(), rows, columns, floor, thresholds.data(), band_scales);
    }
    const std::vector<size_t> shape{hits.size(), sizeof(Hit) / sizeof(double)};
    return Array<double>(shape, reinterpret_cast<const double*>(hits.data()));
}

const Binding binding([](py::module_& module) {
    module.def("window_frames", &windowed, "samples"_a, "window"_a, "out"_a.noconvert());
    module.def("frame_power", &power_of, "spectra"_a, "power"_a.noconvert(), "cells"_a.noconvert());
    module.def("row_quantiles", &quantiles);
    module.def("cfar", &hits_in);
});

}  // namespace
