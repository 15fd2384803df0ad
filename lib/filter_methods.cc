// The two ways to run a FilterNetwork, and the choice between them.
#include <algorithm>
#include <numeric>

#include "method.h"
#include "spectra.h"

namespace gr::rfclass {
namespace {

constexpr double kProductOperations = 3;  // vector operations for one complex product
constexpr double kFftOperations = 22;     // and for one point of an FFT

// Outputs of the first layer that one window uses.
int64_t hidden_positions(const FilterNetwork& network) {
    return int64_t{network.pooled - 1} * network.stride + network.second.length;
}

void check(const ComplexLayer& layer, size_t inputs) {
    require(layer.outputs > 0 && layer.length > 0 && layer.inputs > 0, "a layer is empty");
    require(size_t(layer.inputs) == inputs, "a layer doesn't fit the one before it");
    require(layer.taps.size() == size_t(layer.outputs) * layer.length * layer.inputs &&
                layer.affine.size() == size_t(layer.outputs),
            "a layer's weights don't fit its shape");
}

void check(const FilterNetwork& network) {
    check(network.first, network.inputs.size());
    check(network.second, network.first.outputs);
    require(network.stride > 0 && network.stride <= kFftSize && network.pooled > 0,
            "the stride or the pool is out of range");
    require(
        (hidden_positions(network) - 1) * network.stride + network.first.length <= network.window,
        "the layers are longer than the window");
}

LayerView view_of(const ComplexLayer& layer) {
    return {layer.outputs, layer.length, layer.inputs,
            reinterpret_cast<const Scalar*>(layer.taps.data()), layer.affine.data()};
}

FilterPlan plan_of(const FilterNetwork& network) {
    return {network.polar,           network.inputs.data(), view_of(network.first),
            view_of(network.second), network.stride,        network.pooled};
}

// How overlap-save covers windows that are `stride` apart.
struct Blocking {
    Blocking(const FilterNetwork& network, int stride) {
        const int common = std::gcd(stride, network.stride);
        const int pool_reach = (network.pooled - 1) * network.stride;
        valid =
            kFftSize - (network.first.length - 1) / network.stride - (network.second.length - 1);
        interleaved = network.stride / common;
        position_step = stride / common;
        if (valid <= 0) return;
        blocks = 3 * pool_reach / valid + 1;  // at most a third goes to filling the pool
        per_lane = (blocks * valid - pool_reach - 1) / position_step + 1;
    }

    int valid, interleaved, position_step, blocks = 0, per_lane = 0;
};

bool overlap_save_is_cheaper(const FilterNetwork& network, const Blocking& blocking) {
    const ComplexLayer &first = network.first, &second = network.second;
    const double direct =
        kProductOperations * (double(hidden_positions(network)) * first.taps.size() +
                              double(network.pooled) * second.taps.size());
    const int branches = network.stride * first.inputs;
    const double bin = kProductOperations * first.outputs * (branches + second.outputs) +
                       kFftOperations * (branches + 2 * first.outputs + second.outputs);
    return bin * kFftSize * blocking.blocks < direct * blocking.per_lane;
}

class DirectMethod : public Method {
public:
    DirectMethod(const FilterNetwork& network, const Kernels& kernels)
        : network_(network), kernels_(kernels), plan_(plan_of(network_)) {}

    const char* name() const override { return "direct"; }
    Layout layout() const override {
        return {network_.window, network_.second.outputs, kernels_.lanes};
    }
    size_t scratch_bytes() const override { return kernels_.direct.scratch_bytes(plan_); }
    bool run(const Lane* lanes, char* scratch) const override {
        return kernels_.direct.run(plan_, lanes, scratch);
    }

private:
    const FilterNetwork network_;
    const Kernels& kernels_;
    const FilterPlan plan_;
};

class OverlapSaveMethod : public Method {
public:
    OverlapSaveMethod(const FilterNetwork& network, const Blocking& blocking,
                      const Kernels& kernels)
        : network_(network),
          blocking_(blocking),
          kernels_(kernels),
          twiddles_(make_twiddles()),
          first_(first_layer_spectra(network, kernels)),
          second_(second_layer_spectra(network, kernels)),
          plan_{plan_of(network_), twiddles_.data(), blocking.valid, blocking.blocks,
                blocking.position_step} {
        plan_.network.first.weights = first_.data();
        plan_.network.second.weights = second_.data();
    }

    const char* name() const override { return "overlap-save"; }
    Layout layout() const override {
        return {network_.window, network_.second.outputs, kernels_.lanes, blocking_.interleaved,
                blocking_.per_lane};
    }
    size_t scratch_bytes() const override { return kernels_.overlap_save.scratch_bytes(plan_); }
    bool run(const Lane* lanes, char* scratch) const override {
        return kernels_.overlap_save.run(plan_, lanes, scratch);
    }

private:
    const FilterNetwork network_;
    const Blocking blocking_;
    const Kernels& kernels_;
    const std::vector<Scalar> twiddles_;
    const Buffer<Scalar> first_, second_;
    OverlapSavePlan plan_;
};

}  // namespace

std::unique_ptr<Method> make_method(const FilterNetwork& network, int stride,
                                    const Kernels& kernels) {
    check(network);
    const Blocking blocking(network, stride);
    if (overlap_save_is_cheaper(network, blocking)) {
        return std::make_unique<OverlapSaveMethod>(network, blocking, kernels);
    }
    return std::make_unique<DirectMethod>(network, kernels);
}

}  // namespace gr::rfclass
