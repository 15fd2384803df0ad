// Filters as the spectra that the overlap-save kernel multiplies by.
#pragma once

#include <vector>

#include "buffer.h"
#include "kernels.h"

namespace gr::rfclass {

std::vector<Scalar> make_twiddles();

// Each in the order that OverlapSavePlan describes, with the inverse FFT's scale folded in.
Buffer<Scalar> first_layer_spectra(const FilterNetwork& network, const Kernels& kernels);
Buffer<Scalar> second_layer_spectra(const FilterNetwork& network, const Kernels& kernels);

}  // namespace gr::rfclass
