#include "spectra.h"

#include <algorithm>
#include <cmath>

namespace gr::rfclass {
namespace {

// `length` taps, `pitch` apart.
struct Filter {
    const std::complex<float>* taps;
    int length, pitch;
};

// Writes [bin][filter] and returns its end. The kernel's own FFT does it, a filter in each lane,
// so the bins come out in the kernel's order.
Scalar* write_spectra(const std::vector<Filter>& filters, const Kernels& kernels, Scalar* out) {
    static const std::vector<Scalar> twiddles = make_twiddles();
    const size_t lanes = kernels.lanes, floats = kFftSize * 2 * lanes;
    const Buffer<float> buffer(floats);
    float* const block = buffer.data();
    for (size_t first = 0; first < filters.size(); first += lanes) {
        const size_t count = std::min(lanes, filters.size() - first);
        std::fill_n(block, floats, 0.0f);
        for (size_t lane = 0; lane < count; ++lane) {
            const Filter& filter = filters[first + lane];
            for (int k = 0; k < filter.length; ++k) {
                // A layer correlates, so its taps go backwards in time.
                float* point = block + (kFftSize - k) % kFftSize * 2 * lanes + lane;
                point[0] = filter.taps[k * filter.pitch].real() / kFftSize;
                point[lanes] = filter.taps[k * filter.pitch].imag() / kFftSize;
            }
        }
        kernels.transform(block, twiddles.data());
        for (size_t bin = 0; bin < kFftSize; ++bin) {
            const float* point = block + bin * 2 * lanes;
            for (size_t lane = 0; lane < count; ++lane) {
                out[bin * filters.size() + first + lane] = {point[lane], point[lanes + lane]};
            }
        }
    }
    return out + kFftSize * filters.size();
}

const std::complex<float>* tap(const ComplexLayer& layer, int output, int time, int input) {
    return layer.taps.data() + (size_t(output) * layer.length + time) * layer.inputs + input;
}

}  // namespace

std::vector<Scalar> make_twiddles() {
    std::vector<Scalar> twiddles;
    for (int k = 0; k < kFftSize; ++k) {
        const double angle = -2 * M_PI * k / kFftSize;
        twiddles.push_back({float(std::cos(angle)), float(std::sin(angle))});
    }
    return twiddles;
}

Buffer<Scalar> first_layer_spectra(const FilterNetwork& network, const Kernels& kernels) {
    const ComplexLayer& layer = network.first;
    const int stride = network.stride;
    Buffer<Scalar> spectra(size_t(kFftSize) * layer.outputs * stride * layer.inputs);
    Scalar* out = spectra.data();
    for (int first = 0; first < layer.outputs; first += kChannelGroup) {
        std::vector<Filter> filters;
        for (int output = first; output < std::min(first + kChannelGroup, layer.outputs);
             ++output) {
            for (int phase = 0; phase < stride; ++phase) {
                const int length = (layer.length - phase + stride - 1) / stride;
                for (int input = 0; input < layer.inputs; ++input) {
                    filters.push_back({length ? tap(layer, output, phase, input) : nullptr, length,
                                       stride * layer.inputs});
                }
            }
        }
        out = write_spectra(filters, kernels, out);
    }
    return spectra;
}

Buffer<Scalar> second_layer_spectra(const FilterNetwork& network, const Kernels& kernels) {
    const ComplexLayer& layer = network.second;
    Buffer<Scalar> spectra(size_t(kFftSize) * layer.outputs * layer.inputs);
    Scalar* out = spectra.data();
    for (int first = 0; first < layer.inputs; first += kChannelGroup) {
        std::vector<Filter> filters;
        for (int output = 0; output < layer.outputs; ++output) {
            for (int input = first; input < std::min(first + kChannelGroup, layer.inputs);
                 ++input) {
                filters.push_back({tap(layer, output, 0, input), layer.length, layer.inputs});
            }
        }
        out = write_spectra(filters, kernels, out);
    }
    return spectra;
}

}  // namespace gr::rfclass
