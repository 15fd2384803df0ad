// Both layers as banks of FIR filters over the stream, by overlap-save.
//
// A lane takes windows that start a multiple of the network's stride apart, so that they share the
// first layer's outputs. At that lower rate the first layer is a polyphase filter, the second a
// plain one, and the pool a sum of positions that are a stride apart.
#pragma once

#include "fft.h"
#include "input.h"
#include "multiply.h"
#include "output.h"

namespace gr::rfclass::RFCLASS_ISA {

class OverlapSave {
public:
    OverlapSave(const OverlapSavePlan& plan, Scratch& scratch)
        : plan_(plan),
          network_(plan.network),
          branches_(network_.stride * network_.first.inputs),
          classes_(network_.second.outputs),
          score_pitch_((plan.blocks - 1) * plan.valid + kChannelPitch),
          samples_(take<Complex>(scratch, network_.stride * kFftSize)),
          inputs_(take<Complex>(scratch, branches_ * kChannelPitch)),
          hidden_(take<Complex>(scratch, kChannelGroup * kChannelPitch)),
          outputs_(take<Complex>(scratch, classes_ * kChannelPitch)),
          scores_(take<Vec>(scratch, classes_ * score_pitch_)) {}

    bool run(const Lane* lanes) {
        bool finite = true;
        for (int block = 0; block < plan_.blocks; ++block) {
            const int position = block * plan_.valid;
            finite &= transform_input(lanes, position * network_.stride);
            for (int first = 0; first < network_.first.outputs; first += kChannelGroup) {
                const int count = lesser(kChannelGroup, network_.first.outputs - first);
                first_layer(first, count);
                first ? second_layer<true>(first, count) : second_layer<false>(first, count);
            }
            for (int k = 0; k < classes_; ++k) {
                activate_and_sum(outputs_ + k * kChannelPitch, network_.second.affine[k],
                                 plan_.twiddles, scores_ + k * score_pitch_ + position);
            }
        }
        pool_and_deliver(lanes);
        return finite;
    }

private:
    bool transform_input(const Lane* lanes, int first_sample) {
        const int stride = network_.stride;
        const bool finite = gather(lanes, first_sample, stride * kFftSize, samples_);
        for (int phase = 0; phase < stride; ++phase) {
            Complex* branch = inputs_ + phase * network_.first.inputs * kChannelPitch;
            for (int t = 0; t < kFftSize; ++t) {
                represent(network_, samples_[t * stride + phase], branch + t, kChannelPitch);
            }
        }
        for (int branch = 0; branch < branches_; ++branch) {
            forward_fft(inputs_ + branch * kChannelPitch, plan_.twiddles);
        }
        return finite;
    }

    void first_layer(int first, int count) {
        filter<false>(network_.first.weights + size_t(first) * kFftSize * branches_, inputs_,
                      branches_, hidden_, count);
        for (int channel = 0; channel < count; ++channel) {
            activate_spectrum(hidden_ + channel * kChannelPitch,
                              network_.first.affine[first + channel], plan_.twiddles);
        }
    }

    template <bool Accumulate>
    void second_layer(int first, int count) {
        filter<Accumulate>(network_.second.weights + size_t(first) * kFftSize * classes_, hidden_,
                           count, outputs_, classes_);
    }

    // A bank of filters is one small matrix product in each bin.
    template <bool Accumulate>
    RFCLASS_NOINLINE static void filter(const Scalar* spectra, Complex* in, int inputs,
                                        Complex* out, int outputs) {
        constexpr int kAhead = 2;  // bins; there are more channels than the hardware can follow
        for (int bin = 0; bin < kFftSize; ++bin, spectra += inputs * outputs) {
            for (int k = 0; k < inputs; ++k) prefetch(in + k * kChannelPitch + bin + kAhead);
            for (int k = 0; k < outputs; ++k) prefetch(out + k * kChannelPitch + bin + kAhead);
            multiply<Accumulate>(spectra, outputs, inputs, {in + bin, kChannelPitch},
                                 {out + bin, kChannelPitch});
        }
    }

    void pool_and_deliver(const Lane* lanes) {
        const int windows = lanes[0].windows;  // no later lane has more
        const int step = plan_.position_step, stride = network_.stride, pooled = network_.pooled;
        for (int k = 0; k < classes_; ++k) {
            Vec* score = scores_ + k * score_pitch_;
            for (int window = 0; window < windows; ++window, score += step) {
                Vec sum = *score;
                for (int term = 1; term < pooled; ++term) sum += score[term * stride];
                *score = sum;
            }
        }
        for (int window = 0; window < windows; ++window) {
            deliver(lanes, window, scores_ + window * step, classes_, score_pitch_);
        }
    }

    const OverlapSavePlan& plan_;
    const FilterPlan& network_;
    const int branches_, classes_;
    const ptrdiff_t score_pitch_;
    Complex *const samples_, *const inputs_, *const hidden_, *const outputs_;
    Vec* const scores_;  // [class][position]
};

}  // namespace gr::rfclass::RFCLASS_ISA
