#include <gnuradio/rfclass/engine.h>
#include <gnuradio/rfclass/resample.h>

#include "binding.h"

using namespace gr::rfclass;

namespace {

template <typename T>
std::vector<T> values_of(const Array<T>& array) {
    return {array.data(), array.data() + array.size()};
}

std::vector<Affine> affine_maps(const Array<float>& maps) {
    if (maps.ndim() != 3 || maps.shape(1) != 2 || maps.shape(2) != 3) {
        throw py::value_error("affine maps must be [channels, 2, 3]");
    }
    const auto* first = reinterpret_cast<const Affine*>(maps.data());
    return {first, first + maps.shape(0)};
}

template <typename Layer, typename Tap, typename Rest>
Layer make_layer(const Array<Tap>& taps, Rest rest) {
    if (taps.ndim() != 3) throw py::value_error("taps must be [outputs, length, inputs]");
    return {int(taps.shape(0)), int(taps.shape(1)), int(taps.shape(2)), values_of(taps), rest};
}

Array<int16_t> run(Engine& engine, const Samples& samples, float* scores) {
    Array<int16_t> best(engine.window_count(samples.size()));
    int16_t* out = best.mutable_data();
    {
        const py::gil_scoped_release release;
        engine.run(samples.data(), samples.size(), out, scores);
    }
    return best;
}

Array<float> scores_of(Engine& engine, const Samples& samples) {
    Array<float> scores(
        {py::ssize_t(engine.window_count(samples.size())), py::ssize_t(engine.classes())});
    run(engine, samples, scores.mutable_data());
    return scores;
}

Samples resampled(const Array<float>& taps, int down, const Samples& samples, int64_t count) {
    if (taps.ndim() != 2 || taps.size() == 0 || down < 1 || count < 0) {
        throw py::value_error("taps must be [up, length], and down and count in range");
    }
    const Polyphase filter{taps.data(), int(taps.shape(0)), down, int(taps.shape(1))};
    if (samples_needed(filter, count) > samples.size()) throw py::value_error("too few samples");
    Samples output(count);
    std::complex<float>* out = output.mutable_data();
    {
        const py::gil_scoped_release release;
        resample(filter, samples.data(), out, count);
    }
    return output;
}

void bind_networks(py::module_& module) {
    py::class_<ComplexLayer>(module, "ComplexLayer")
        .def(py::init([](const Samples& taps, const Array<float>& affine) {
                 return make_layer<ComplexLayer>(taps, affine_maps(affine));
             }),
             "taps"_a, "affine"_a);
    py::class_<RealLayer>(module, "RealLayer")
        .def(py::init([](const Array<float>& taps, const Array<float>& bias) {
                 return make_layer<RealLayer>(taps, values_of(bias));
             }),
             "taps"_a, "bias"_a);
    py::class_<FilterNetwork>(module, "FilterNetwork")
        .def(py::init([](int window, bool polar, const Array<float>& inputs, ComplexLayer first,
                         ComplexLayer second, int stride, int pooled) {
                 return FilterNetwork{window, polar, affine_maps(inputs), first, second,
                                      stride, pooled};
             }),
             "window"_a, "polar"_a, "inputs"_a, "first"_a, "second"_a, "stride"_a, "pooled"_a);
    py::class_<SnapshotNetwork>(module, "SnapshotNetwork")
        .def(py::init<int, std::vector<RealLayer>>(), "window"_a, "layers"_a);
}

template <typename Network>
void bind_constructor(py::class_<Engine>& engine) {
    engine.def(py::init([](const Network& network, int stride, int threads, std::string simd) {
                   return std::make_unique<Engine>(network, EngineOptions{stride, threads, simd});
               }),
               "network"_a, "stride"_a, "threads"_a, "instruction_set"_a);
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.doc() = "The hot kernels of gr-rfclass.";
    module.def("instruction_sets", &instruction_sets);
    module.def("resample", &resampled, "taps"_a, "down"_a, "samples"_a, "count"_a);
    for (const Binding::Bind bind : Binding::all()) bind(module);
    bind_networks(module);

    py::class_<Engine> engine(module, "Engine");
    bind_constructor<FilterNetwork>(engine);
    bind_constructor<SnapshotNetwork>(engine);
    engine.def_property_readonly("method", &Engine::method)
        .def_property_readonly("classes", &Engine::classes)
        .def_property_readonly("tile", &Engine::tile)
        .def("classify",
             [](Engine& self, const Samples& samples) { return run(self, samples, nullptr); })
        .def("scores", &scores_of);
}
