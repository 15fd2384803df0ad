#include "binding.h"

namespace {

// On busy air this runs over hundreds of tracks for each packet, so it makes no Python call.
py::list overlapping(const py::list& tracks, int64_t start, int64_t stop, int low, int high) {
    const auto name = py::reinterpret_steal<py::str>(PyUnicode_InternFromString("patch"));
    py::list found;
    for (const py::handle track : tracks) {
        const py::tuple patch = py::getattr(track, name);
        require(patch.size() == 4, "a patch has four edges");
        const auto edge = [&](int k) {
            return PyLong_AsLongLong(PyTuple_GET_ITEM(patch.ptr(), k));
        };
        if (edge(2) < high && edge(3) > low && edge(0) < stop && edge(1) > start)
            found.append(track);
    }
    if (PyErr_Occurred()) throw py::error_already_set();
    return found;
}

const Binding binding([](py::module_& module) { module.def("overlapping", &overlapping); });

}  // namespace
