// Packs a SnapshotNetwork's weights in the order that its kernel reads them.
#include <algorithm>

#include "buffer.h"
#include "method.h"

namespace gr::rfclass {
namespace {

constexpr int kInputChannels = 2;  // I and Q

void check(const SnapshotNetwork& network) {
    int positions = network.window, channels = kInputChannels;
    for (const RealLayer& layer : network.layers) {
        require(layer.outputs > 0 && layer.length > 0, "a layer is empty");
        require(layer.inputs == channels && layer.length <= positions,
                "a layer doesn't fit the one before it");
        require(layer.taps.size() == size_t(layer.outputs) * layer.length * layer.inputs &&
                    layer.bias.size() == size_t(layer.outputs),
                "a layer's weights don't fit its shape");
        positions -= layer.length - 1;
        channels = layer.outputs;
    }
    require(!network.layers.empty() && positions == 1, "the layers don't span the window");
}

class SnapshotMethod : public Method {
public:
    SnapshotMethod(const SnapshotNetwork& network, const Kernels& kernels) : kernels_(kernels) {
        const int rows = kernels.snapshot_rows;
        int positions = network.window, channels = kInputChannels;
        for (const RealLayer& layer : network.layers) {
            positions -= layer.length - 1;
            // Channels are padded with zeros to whole blocks of rows.
            const int outputs = (layer.outputs + rows - 1) / rows * rows;
            views_.push_back({outputs, layer.length * channels, channels, positions,
                              packed_taps(layer, channels, outputs), padded_bias(layer, outputs)});
            channels = outputs;
        }
        plan_ = {network.window, network.layers.back().outputs, int(views_.size()), views_.data()};
    }

    const char* name() const override { return "snapshot"; }
    Layout layout() const override {
        return {plan_.window, plan_.classes, kernels_.lanes * kSnapshotVectors};
    }
    size_t scratch_bytes() const override { return kernels_.snapshot.scratch_bytes(plan_); }
    bool run(const Lane* lanes, char* scratch) const override {
        return kernels_.snapshot.run(plan_, lanes, scratch);
    }

private:
    const float* packed_taps(const RealLayer& layer, int channels, int outputs) {
        const size_t rows = kernels_.snapshot_rows, terms = size_t(layer.length) * channels;
        float* packed = buffers_.emplace_back(terms * outputs).data();
        const float* tap = layer.taps.data();
        for (size_t output = 0; output < size_t(layer.outputs); ++output) {
            const size_t row = output % rows;
            for (size_t time = 0; time < size_t(layer.length); ++time) {
                for (int input = 0; input < layer.inputs; ++input) {
                    const size_t term = time * channels + input, within = term % kSnapshotChunk;
                    const size_t first = term - within;
                    const size_t chunk = std::min<size_t>(kSnapshotChunk, terms - first);
                    packed[first * outputs + (output - row) * chunk + within * rows + row] = *tap++;
                }
            }
        }
        return packed;
    }

    const float* padded_bias(const RealLayer& layer, int outputs) {
        float* padded = buffers_.emplace_back(outputs).data();
        std::copy(layer.bias.begin(), layer.bias.end(), padded);
        return padded;
    }

    const Kernels& kernels_;
    std::vector<Buffer<float>> buffers_;
    std::vector<RealLayerView> views_;
    SnapshotPlan plan_;
};

}  // namespace

std::unique_ptr<Method> make_method(const SnapshotNetwork& network, const Kernels& kernels) {
    check(network);
    return std::make_unique<SnapshotMethod>(network, kernels);
}

}  // namespace gr::rfclass
