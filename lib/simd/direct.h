// The filter network as it is defined, one window in each lane: for windows that share too little.
#pragma once

#include "input.h"
#include "multiply.h"
#include "output.h"

namespace gr::rfclass::RFCLASS_ISA {

class Direct {
public:
    Direct(const FilterPlan& network, Scratch& scratch)
        : network_(network),
          positions_((network.pooled - 1) * network.stride + network.second.length),
          span_((positions_ - 1) * network.stride + network.first.length),
          samples_(take<Complex>(scratch, span_)),
          inputs_(take<Complex>(scratch, span_ * network.first.inputs)),
          hidden_(take<Complex>(scratch, positions_ * network.first.outputs)),
          outputs_(take<Complex>(scratch, network.pooled * network.second.outputs)),
          scores_(take<Vec>(scratch, network.second.outputs)) {}

    bool run(const Lane* lanes) {
        const bool finite = gather(lanes, 0, span_, samples_);
        for (int t = 0; t < span_; ++t) {
            represent(network_, samples_[t], inputs_ + t * network_.first.inputs, 1);
        }
        layer(network_.first, inputs_, hidden_, positions_);
        layer(network_.second, hidden_, outputs_, network_.pooled);
        const int classes = network_.second.outputs;
        for (int k = 0; k < classes; ++k) {
            scores_[k] = Vec{};
            for (int position = 0; position < network_.pooled; ++position) {
                const Complex& output = outputs_[position * classes + k];
                scores_[k] += output.re + output.im;
            }
        }
        deliver(lanes, 0, scores_, classes, 1);
        return finite;
    }

private:
    // Signals are [position][channel], so all that one output reads lies side by side.
    void layer(const LayerView& view, Complex* in, Complex* out, int positions) const {
        for (int position = 0; position < positions; ++position) {
            multiply<false>(view.weights, view.outputs, view.length * view.inputs, {in, 1},
                            {out, 1});
            for (int k = 0; k < view.outputs; ++k) out[k] = activated(out[k], view.affine[k]);
            in += network_.stride * view.inputs;
            out += view.outputs;
        }
    }

    const FilterPlan& network_;
    const int positions_, span_;
    Complex *const samples_, *const inputs_, *const hidden_, *const outputs_;
    Vec* const scores_;
};

}  // namespace gr::rfclass::RFCLASS_ISA
