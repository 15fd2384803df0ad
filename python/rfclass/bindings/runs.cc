#include <gnuradio/rfclass/runs.h>

#include <optional>

#include "binding.h"

namespace {

Array<float> local_means(const Array<float>& values, int64_t length) {
    if (values.ndim() < 1 || length < 1) throw py::value_error("a series and a length are needed");
    Array<float> means(std::vector<py::ssize_t>(values.shape(), values.shape() + values.ndim()));
    const int64_t count = values.shape(values.ndim() - 1);
    for (int64_t at = 0; at < values.size(); at += count) {
        gr::rfclass::local_mean(values.data() + at, count, length, means.mutable_data() + at);
    }
    return means;
}

std::optional<std::pair<int64_t, int64_t>> run(const Array<bool>& on, int64_t anchor, int64_t pause,
                                               const std::optional<Array<bool>>& unseen) {
    if (anchor < 0 || anchor >= on.size() || (unseen && unseen->size() != on.size())) {
        throw py::value_error("the anchor and the unseen values must fit the series");
    }
    if (!on.data()[anchor]) return std::nullopt;
    return gr::rfclass::run_around(on.data(), unseen ? unseen->data() : nullptr, on.size(), anchor,
                                   pause);
}

const Binding binding([](py::module_& module) {
    module.def("local_mean", &local_means);
    module.def("run_around", &run);
});

}  // namespace
