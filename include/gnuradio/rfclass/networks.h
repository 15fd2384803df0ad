// The networks that the native engine runs, as plain numbers.
#pragma once

#include <complex>
#include <vector>

namespace gr::rfclass {

// (re, im) -> matrix (re, im) + offset. Each row is two factors, then its offset.
struct Affine {
    float re[3];
    float im[3];
};

// Complex filters, then an affine map of each output, then ReLU on both parts.
struct ComplexLayer {
    int outputs, length, inputs;
    std::vector<std::complex<float>> taps;  // [outputs][length][inputs], not reversed
    std::vector<Affine> affine;             // [outputs]
};

// The CVNN, and whatever else folds into its form. A class's score is the sum of both parts of its
// output over the first `pooled` positions.
struct FilterNetwork {
    int window;
    bool polar;                  // (I, Q) becomes (magnitude, phase) first
    std::vector<Affine> inputs;  // each makes one input channel from that pair
    ComplexLayer first, second;
    int stride;  // of both layers
    int pooled;
};

// An unpadded convolution. It is a dense layer when it is as long as its input.
struct RealLayer {
    int outputs, length, inputs;
    std::vector<float> taps;  // [outputs][length][inputs]
    std::vector<float> bias;  // [outputs]
};

// The eWINE CNN: I and Q scaled to a peak of 1, then layers with a ReLU between them.
struct SnapshotNetwork {
    int window;
    std::vector<RealLayer> layers;
};

}  // namespace gr::rfclass
