// The snapshot network, one window in each lane of kSnapshotVectors vectors.
#pragma once

#include "input.h"
#include "output.h"

namespace gr::rfclass::RFCLASS_ISA {

// Each row takes kSnapshotVectors accumulators; the operands take four registers more.
constexpr int kSnapshotRows = kRegisters == 32 ? 8 : 4;

class Snapshot {
public:
    Snapshot(const SnapshotPlan& plan, Scratch& scratch)
        : plan_(plan),
          samples_(take<Complex>(scratch, plan.window)),
          even_(take<Value>(scratch, largest_input(0))),
          odd_(take<Value>(scratch, largest_input(1))) {}

    bool run(const Lane* lanes) {
        bool finite = true;
        for (int v = 0; v < kSnapshotVectors; ++v) finite &= scaled_input(lanes + v * kLanes, v);
        for (int index = 0; index < plan_.layer_count; ++index) {
            layer(plan_.layers[index], input_of(index), input_of(index + 1),
                  index + 1 < plan_.layer_count);
        }
        for (int v = 0; v < kSnapshotVectors; ++v) {
            deliver(lanes + v * kLanes, 0, &input_of(plan_.layer_count)[0][v], plan_.classes,
                    kSnapshotVectors);
        }
        return finite;
    }

private:
    using Value = Vec[kSnapshotVectors];  // one number of the network, for every window

    // Signals are [position][channel], and layers take turns at two buffers.
    Value* input_of(int layer) const { return layer % 2 ? odd_ : even_; }

    size_t largest_input(int parity) const {
        size_t largest = parity ? 0 : 2 * plan_.window;
        for (int index = 1 - parity; index < plan_.layer_count; index += 2) {
            const size_t size = size_t(plan_.layers[index].outputs) * plan_.layers[index].positions;
            if (size > largest) largest = size;
        }
        return largest;
    }

    bool scaled_input(const Lane* lanes, int v) {
        constexpr float kLeastPeak = 1e-30f;
        const bool finite = gather(lanes, 0, plan_.window, samples_);
        Vec peak = splat(kLeastPeak);
        for (int t = 0; t < plan_.window; ++t) {
            peak = max(peak, max(abs(samples_[t].re), abs(samples_[t].im)));
        }
        for (int t = 0; t < plan_.window; ++t) {
            even_[2 * t][v] = samples_[t].re / peak;
            even_[2 * t + 1][v] = samples_[t].im / peak;
        }
        return finite;
    }

    static void layer(const RealLayerView& view, const Value* in, Value* out, bool relu) {
        for (int position = 0; position < view.positions; ++position) {
            for (int row = 0; row < view.outputs; ++row) {
                for (Vec& sum : out[row]) sum = splat(view.bias[row]);
            }
            accumulate(view, in, out);
            for (int row = 0; relu && row < view.outputs; ++row) {
                for (Vec& sum : out[row]) sum = max(sum, Vec{});
            }
            in += view.advance;
            out += view.outputs;
        }
    }

    // out += weights in, for one position.
    RFCLASS_NOINLINE static void accumulate(const RealLayerView& view, const Value* in,
                                            Value* out) {
        const float* weights = view.weights;
        for (int first = 0; first < view.terms; first += kSnapshotChunk) {
            const int terms = lesser(kSnapshotChunk, view.terms - first);
            for (int row = 0; row < view.outputs; row += kSnapshotRows) {
                accumulate_rows(weights, terms, in + first, out + row);
                weights += terms * kSnapshotRows;
            }
        }
    }

    RFCLASS_INLINE static void accumulate_rows(const float* weights, int terms, const Value* in,
                                               Value* out) {
        constexpr int kAhead = 1024;  // weights; those of a dense layer stream from memory
        constexpr int kSums = kSnapshotRows * kSnapshotVectors;
        Vec sums[kSums];
        RFCLASS_UNROLL
        for (int k = 0; k < kSums; ++k) sums[k] = out[k / kSnapshotVectors][k % kSnapshotVectors];
        for (int term = 0; term < terms; ++term, weights += kSnapshotRows) {
            __builtin_prefetch(weights + kAhead);
            Value x;
            RFCLASS_UNROLL
            for (int v = 0; v < kSnapshotVectors; ++v) x[v] = opaque(in[term][v]);
            RFCLASS_UNROLL
            for (int k = 0; k < kSums; ++k) {
                sums[k] += weights[k / kSnapshotVectors] * x[k % kSnapshotVectors];
            }
        }
        RFCLASS_UNROLL
        for (int k = 0; k < kSums; ++k) out[k / kSnapshotVectors][k % kSnapshotVectors] = sums[k];
    }

    const SnapshotPlan& plan_;
    Complex* const samples_;
    Value *const even_, *const odd_;
};

}  // namespace gr::rfclass::RFCLASS_ISA
