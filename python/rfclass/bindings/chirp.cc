#include <gnuradio/rfclass/chirp.h>

#include <cmath>
#include <tuple>

#include "binding.h"

using namespace gr::rfclass;

namespace {

Samples curvatures_of(const Samples& samples, const Array<int>& lags) {
    for (py::ssize_t k = 0; k < lags.size(); ++k) {
        if (lags.data()[k] < 1) throw py::value_error("lags must be positive");
    }
    Samples out(lags.size());
    curvatures(samples.data(), samples.size(), lags.data(), lags.size(), out.mutable_data());
    return out;
}

// [window, reference, size]; window k begins at the sample nearest to first + k * step.
Samples windows_of(const Samples& samples, double first, double step, py::ssize_t count,
                   const Samples& references, py::ssize_t size) {
    if (references.ndim() != 2 || references.shape(1) > size || count < 0 || !(step > 0)) {
        throw py::value_error("references must be [count, at most size], and the step positive");
    }
    const py::ssize_t kinds = references.shape(0), length = references.shape(1);
    const auto begin = [&](py::ssize_t k) {
        return py::ssize_t(std::floor(first + k * step + .5));
    };
    if (count && (begin(0) < 0 || begin(count - 1) + length > samples.size())) {
        throw py::value_error("a window lies outside the samples");
    }
    Samples output({count, kinds, size});
    std::complex<float>* out = output.mutable_data();
    const py::gil_scoped_release release;
    for (py::ssize_t k = 0; k < count * kinds; ++k) {
        windowed(samples.data() + begin(k / kinds), references.data() + k % kinds * length, length,
                 size, out + k * size);
    }
    return output;
}

// [bin, power and total; window; reference]
Array<double> peaks_of(const Samples& spectra) {
    if (spectra.ndim() != 3 || spectra.shape(2) < 3) {
        throw py::value_error("spectra must be [windows, references, at least 3]");
    }
    const py::ssize_t rows = spectra.shape(0) * spectra.shape(1), size = spectra.shape(2);
    Array<double> output({py::ssize_t{3}, spectra.shape(0), spectra.shape(1)});
    double* out = output.mutable_data();
    const py::gil_scoped_release release;
    for (py::ssize_t k = 0; k < rows; ++k) {
        const Peak peak = strongest_peak(spectra.data() + k * size, size);
        out[k] = peak.bin, out[rows + k] = peak.power, out[2 * rows + k] = peak.total;
    }
    return output;
}

Samples blanked(const Samples& samples, int chunk) {
    if (chunk < 1) throw py::value_error("the chunk must be positive");
    Samples output(samples.size());
    std::complex<float>* out = output.mutable_data();
    const py::gil_scoped_release release;
    blank_pulses(samples.data(), samples.size(), chunk, out);
    return output;
}

using Hit = std::tuple<int, int, int, float, float>;  // window, reference, then a PreambleHit

// `turn` counts the windows before these.
std::vector<Hit> hits_of(const Samples& spectra, Array<float> history, int64_t turn, int shift,
                         int block, float cap, float threshold) {
    if (spectra.ndim() != 3 || history.ndim() != 3 || history.shape(0) != spectra.shape(1) ||
        history.shape(2) != spectra.shape(2) || history.size() == 0 || turn < 0 || shift < 0 ||
        shift >= spectra.shape(2) || block < 1 || !(threshold > 0)) {
        throw py::value_error("history must be [references, looks, bins], and the rest in range");
    }
    const int kinds = history.shape(0), looks = history.shape(1), size = history.shape(2);
    const PreambleTest test{size, looks, shift, block, cap, threshold};
    float* rows = history.mutable_data();
    std::vector<Hit> hits;
    const py::gil_scoped_release release;
    for (int64_t k = 0; k < spectra.shape(0) * kinds; ++k) {
        const int window = k / kinds, kind = k % kinds;
        for (const auto& hit : preamble_hits(test, spectra.data() + k * size,
                                             rows + kind * looks * size, (turn + window) % looks)) {
            hits.emplace_back(window, kind, hit.bin, hit.second, hit.sum);
        }
    }
    return hits;
}

const Binding binding([](py::module_& module) {
    module.def("curvatures", &curvatures_of);
    module.def("windows", &windows_of);
    module.def("strongest_peaks", &peaks_of);
    module.def("blank_pulses", &blanked);
    module.def("preamble_hits", &hits_of);
});

}  // namespace
