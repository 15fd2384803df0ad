// The border between ordinary code and the code in simd/, which is built once for each
// instruction set. Only plain structs cross it.
//
// A kernel gives each SIMD lane its own piece of the stream. Lanes never mix, so a window's result
// doesn't depend on which lane, pass or thread it lands in.
#pragma once

#include <gnuradio/rfclass/networks.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace gr::rfclass {

constexpr size_t kCacheLine = 64;

constexpr int kFftSize = 256;
// Hidden channels that go from the first layer to the second while they are still in cache.
constexpr int kChannelGroup = 16;
// A stride of a power of two would put one bin of every channel in the same cache set.
constexpr int kChannelPitch = kFftSize + 1;

constexpr int kSnapshotVectors = 3;  // vectors of windows that share each load of a weight
constexpr int kSnapshotChunk = 128;  // inputs of a layer that stay in L1 for all its outputs
constexpr int kMaxLanes = 16 * kSnapshotVectors;

struct Scalar {
    float re, im;
};

// One lane's work: `windows` windows, which are `window_step` apart in the results.
struct Lane {
    const Scalar* samples;
    int sample_count, windows, window_step;
    int16_t* best;
    float* scores;  // may be null
};

struct LayerView {
    int outputs, length, inputs;
    const Scalar* weights;
    const Affine* affine;
};

struct FilterPlan {
    bool polar;
    const Affine* inputs;
    LayerView first, second;
    int stride, pooled;
};

struct OverlapSavePlan {
    // Weights are spectra: first [group][bin][output][phase][input], second
    // [group][bin][output][input], for groups of kChannelGroup hidden channels.
    FilterPlan network;
    const Scalar* twiddles;  // exp(-2 pi i k / kFftSize)
    int valid;               // positions of a block that the wrap-around leaves right
    int blocks;              // for each lane; more than one only for long windows
    int position_step;       // from one of a lane's windows to the next
};

struct RealLayerView {
    int outputs;         // a multiple of Kernels::snapshot_rows
    int terms, advance;  // inputs that one position reads, and moves on by
    int positions;
    const float* weights;  // [chunk][outputs / rows][term][row]
    const float* bias;
};

struct SnapshotPlan {
    int window, classes, layer_count;
    const RealLayerView* layers;
};

// Hands out a thread's working memory. With no memory behind it, it only adds up the need.
struct Scratch {
    char* memory;
    size_t used;
};

// One pass over all lanes. Returns whether every sample was finite; others are read as zero.
template <typename Plan>
struct Kernel {
    size_t (*scratch_bytes)(const Plan&);
    bool (*run)(const Plan&, const Lane*, char* scratch);
};

struct Kernels {
    const char* name;
    int lanes, snapshot_rows;
    // In place, on [kFftSize][re, im][lanes], into the order of bins that overlap_save uses.
    void (*transform)(float* block, const Scalar* twiddles);
    Kernel<OverlapSavePlan> overlap_save;
    Kernel<FilterPlan> direct;
    Kernel<SnapshotPlan> snapshot;
};

const Kernels& kernels_for(const std::string& instruction_set);

}  // namespace gr::rfclass
