#include <gnuradio/rfclass/channel.h>

#include "binding.h"

using namespace gr::rfclass;

namespace {

Samples channel(const Samples& samples, const Array<float>& taps, int middle, double turns,
                double first_turn, double first, double step, int64_t count,
                std::complex<float> dc) {
    if (taps.ndim() != 2 || taps.size() == 0 || taps.shape(1) % 8 || !(step > 0) || count < 0) {
        throw py::value_error("taps must be [phases, a multiple of 8], and the step positive");
    }
    const ChannelFilter filter{
        taps.data(), int(taps.shape(0)), int(taps.shape(1)), middle, turns, first_turn, first, step,
        dc};
    Samples output(count);
    std::complex<float>* out = output.mutable_data();
    {
        const py::gil_scoped_release release;
        channelise(filter, samples.data(), samples.size(), out, count);
    }
    return output;
}

const Binding binding([](py::module_& module) { module.def("channel", &channel); });

}  // namespace
