// The passes over every sample that a window model needs before and after its engine.
#pragma once

#include <complex>
#include <cstdint>
#include <deque>
#include <utility>

namespace gr::rfclass::whole_band {

constexpr int kBlock = 32;    // samples that share one power, one gain and one verdict
constexpr int kFrame = 2048;  // samples that share one DC offset and one noise floor
constexpr int kBlocks = kFrame / kBlock;

struct FrameState {
    float power[kBlocks];
    float noise;  // the power of its quiet blocks; 0 if its envelope is not that of noise
    float floor;  // the least noise of the recent frames; 0 until there has been one
    bool signal;  // its envelope is too steady for noise, whatever its level
};

// Follows the receiver's DC offset and noise floor, frame by frame.
class Conditioner {
public:
    Conditioner(bool remove_dc, int64_t floor_memory)
        : remove_dc_(remove_dc), floor_memory_(floor_memory) {}

    void run(const std::complex<float>* frames, int64_t count, std::complex<float>* out,
             FrameState* states);

private:
    float follow_floor(float noise);

    const bool remove_dc_;
    const int64_t floor_memory_;  // in frames that show noise
    std::complex<double> dc_sum_;
    double dc_weight_ = 0;
    int64_t noisy_frames_ = 0;
    std::deque<std::pair<int64_t, float>> rising_;  // the candidates for the sliding minimum
};

// One gain for each block. The last block may be short.
void apply_gains(const std::complex<float>* samples, int64_t count, const float* gains,
                 std::complex<float>* out);

// Adds to votes[class]. Returns false if a class is out of range.
bool count_votes(const int16_t* classes, int64_t count, int64_t* votes, int class_count);

}  // namespace gr::rfclass::whole_band
