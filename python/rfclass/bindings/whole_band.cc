#include <gnuradio/rfclass/whole_band.h>

#include "binding.h"

using namespace gr::rfclass::whole_band;

namespace {

using Filled = py::array_t<std::complex<float>, py::array::c_style>;

Array<uint8_t> run(Conditioner& conditioner, const Samples& frames, Filled out) {
    if (frames.size() % kFrame || out.size() != frames.size()) {
        throw py::value_error("give whole frames, and as much room");
    }
    const py::ssize_t count = frames.size() / kFrame;
    Array<uint8_t> states(count * sizeof(FrameState));
    auto* state = reinterpret_cast<FrameState*>(states.mutable_data());
    std::complex<float>* first = out.mutable_data();
    {
        const py::gil_scoped_release release;
        conditioner.run(frames.data(), count, first, state);
    }
    return states;
}

void level(const Samples& samples, const Array<float>& gains, Filled out) {
    if (gains.size() * kBlock < samples.size() || out.size() != samples.size()) {
        throw py::value_error("give a gain for each block, and room for each sample");
    }
    std::complex<float>* first = out.mutable_data();
    const py::gil_scoped_release release;
    apply_gains(samples.data(), samples.size(), gains.data(), first);
}

Array<int64_t> votes_of(const Array<int16_t>& classes, int class_count) {
    Array<int64_t> votes(class_count);
    std::fill_n(votes.mutable_data(), class_count, 0);
    if (!count_votes(classes.data(), classes.size(), votes.mutable_data(), class_count)) {
        throw py::value_error("a class is out of range");
    }
    return votes;
}

const Binding binding([](py::module_& module) {
    py::module_ own = module.def_submodule("whole_band");
    own.attr("BLOCK") = kBlock;
    own.attr("FRAME") = kFrame;
    own.def("apply_gains", &level, "samples"_a, "gains"_a, "out"_a.noconvert());
    own.def("count_votes", &votes_of);
    py::class_<Conditioner>(own, "Conditioner")
        .def(py::init<bool, int64_t>(), "remove_dc"_a, "floor_memory"_a)
        .def("run", &run, "frames"_a, "out"_a.noconvert());
});

}  // namespace
