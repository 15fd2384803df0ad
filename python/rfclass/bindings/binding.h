// What the files of the Python module share. Each adds its functions through a Binding.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <vector>

namespace py = pybind11;
using namespace pybind11::literals;

template <typename T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Samples = Array<std::complex<float>>;

inline void require(bool met, const char* requirement) {
    if (!met) throw py::value_error(requirement);
}

struct Binding {
    using Bind = void (*)(py::module_&);

    explicit Binding(Bind bind) { all().push_back(bind); }

    static std::vector<Bind>& all() {
        static std::vector<Bind> binds;
        return binds;
    }
};
