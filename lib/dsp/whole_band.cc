// Energy alone can't tell a stream that begins in mid-signal from idle air. The envelope can:
// noise of any colour has a kurtosis of 2, and LoRa, FSK and an OOK pulse have about 1.
#include <gnuradio/rfclass/whole_band.h>

#include <algorithm>

#include "vector.h"

namespace gr::rfclass::whole_band {
namespace {

using Sample = std::complex<float>;

constexpr int kProbeStep = 4;             // the envelope is judged on every fourth sample
constexpr double kNoiseKurtosis = 1.75;   // above it, a frame may be noise
constexpr double kSignalKurtosis = 1.3;   // below it, a frame is signal whatever its level
constexpr double kMinCorrelation = 0.25;  // one-bit noise has a steady envelope, but none of this
constexpr double kRounding = 1e-11;       // of the DC power: less variance than that is a constant
constexpr double kDcMemory = 63. / 64;
constexpr int kVectors = 2 * kBlock / kWidth;  // in a block

RFCLASS_INLINED const float* parts(const Sample* samples) {
    return reinterpret_cast<const float*>(samples);
}

// Blocks of zeros are padding, and say nothing of the receiver. The others stand in for them.
struct Heard {
    int block[kBlocks];
    bool silent[kBlocks];

    RFCLASS_INLINED explicit Heard(const Sample* frame) {
        int count = 0;
        for (int b = 0; b < kBlocks; ++b) {
            const Sample* first = frame + b * kBlock;
            silent[b] = std::all_of(first, first + kBlock, [](Sample x) { return x == 0.f; });
            if (!silent[b]) block[count++] = b;
        }
        for (int b = count; b < kBlocks; ++b) block[b] = count ? block[b - count] : 0;
    }
};

struct Envelope {
    std::complex<double> mean;
    double variance = 0;
    bool noisy = true, signal = false;

    RFCLASS_INLINED Envelope(const Sample* frame, const Heard& heard) {
        Floats sums[kVectors] = {}, total = {};
        for (const int b : heard.block)
            for (int v = 0; v < kVectors; ++v)
                sums[v] += load(parts(frame + b * kBlock) + v * kWidth);
        for (const Floats& each : sums) total += each;
        const float re = ((total[0] + total[2]) + (total[4] + total[6])) / kFrame;
        const float im = ((total[1] + total[3]) + (total[5] + total[7])) / kFrame;
        mean = {re, im};

        static_assert(kBlock == kProbeStep * kWidth);
        double energy[kWidth] = {}, square[kWidth] = {};
        Floats turn_re = {}, turn_im = {};
        for (const int b : heard.block) {
            const float* p = parts(frame + b * kBlock);
            const auto probe = [p](int k) __attribute__((always_inline)) {
                constexpr int s = 2 * kProbeStep;
                return Floats{p[k],         p[k + s],     p[k + 2 * s], p[k + 3 * s],
                              p[k + 4 * s], p[k + 5 * s], p[k + 6 * s], p[k + 7 * s]};
            };
            const Floats x = probe(0) - re, y = probe(1) - im, u = probe(2) - re, v = probe(3) - im;
            const Floats power = x * x + y * y;
            turn_re += u * x + v * y, turn_im += v * x - u * y;
            for (int k = 0; k < kWidth; ++k)
                energy[k] += power[k], square[k] += double{power[k]} * power[k];
        }
        constexpr int probes = kFrame / kProbeStep;
        double spread = 0, fourth = 0;
        for (int k = 0; k < kWidth; ++k) spread += energy[k] / probes, fourth += square[k] / probes;
        if (spread <= std::max(kRounding * std::norm(mean), 1e-30)) return;
        const double kurtosis = fourth / (spread * spread);
        const std::complex<double> turn(sum(turn_re), sum(turn_im));
        const double least = kMinCorrelation * spread * probes;
        const bool correlated = std::norm(turn) > least * least;
        variance = spread;
        noisy = kurtosis > kNoiseKurtosis || !correlated;
        signal = kurtosis < kSignalKurtosis && correlated;
    }
};

// Returns the power of what is left.
RFCLASS_INLINED float subtract(const Sample* block, Sample offset, Sample* out) {
    const float re = offset.real(), im = offset.imag();
    const Floats offsets = {re, im, re, im, re, im, re, im};
    Floats energy = {};
    for (int v = 0; v < kVectors; ++v) {
        const Floats values = load(parts(block) + v * kWidth) - offsets;
        store(reinterpret_cast<float*>(out) + v * kWidth, values);
        energy += values * values;
    }
    return sum(energy) / kBlock;
}

// The mean power of the blocks, leaving out those that stand above the rest.
RFCLASS_INLINED float quiet_power(const float* powers, const Heard& heard) {
    float sorted[kBlocks], total = 0;
    for (int b = 0; b < kBlocks; ++b) sorted[b] = powers[heard.block[b]];
    std::nth_element(sorted, sorted + kBlocks / 4, sorted + kBlocks);
    int count = 0;
    for (const float power : sorted)
        if (power <= 3 * sorted[kBlocks / 4]) total += power, ++count;
    return total / count;
}

}  // namespace

float Conditioner::follow_floor(float noise) {
    if (noise > 0) {
        while (!rising_.empty() && rising_.back().second >= noise) rising_.pop_back();
        rising_.emplace_back(++noisy_frames_, noise);
        if (rising_.front().first < noisy_frames_ - floor_memory_) rising_.pop_front();
    }
    return rising_.empty() ? 0 : rising_.front().second;
}

namespace {

// The DC offset is a running mean in which the quietest frames count most, and signal not at all.
RFCLASS_CLONED
void condition(const Sample* frame, bool remove_dc, std::complex<double>& dc_sum, double& dc_weight,
               Sample* out, FrameState& state) {
    const Heard heard(frame);
    const Envelope envelope(frame, heard);
    if (remove_dc && envelope.noisy && envelope.variance > 0) {
        dc_sum = dc_sum * kDcMemory + envelope.mean / envelope.variance;
        dc_weight = dc_weight * kDcMemory + 1 / envelope.variance;
    }
    const Sample offset = dc_weight > 0 ? Sample(dc_sum / dc_weight) : 0;
    for (int b = 0; b < kBlocks; ++b) {
        if (heard.silent[b] || (remove_dc && envelope.variance == 0)) {
            std::fill_n(out + b * kBlock, kBlock, 0);
            state.power[b] = 0;
        } else {
            state.power[b] = subtract(frame + b * kBlock, offset, out + b * kBlock);
        }
    }
    state.noise = envelope.noisy ? quiet_power(state.power, heard) : 0;
    state.signal = envelope.signal;
}

}  // namespace

void Conditioner::run(const Sample* frames, int64_t count, Sample* out, FrameState* states) {
    for (int64_t k = 0; k < count; ++k) {
        condition(frames + k * kFrame, remove_dc_, dc_sum_, dc_weight_, out + k * kFrame,
                  states[k]);
        states[k].floor = follow_floor(states[k].noise);
    }
}

RFCLASS_CLONED
void apply_gains(const Sample* samples, int64_t count, const float* gains, Sample* out) {
    const int64_t whole = count / kBlock;
    for (int64_t b = 0; b < whole; ++b) {
        const float gain = gains[b];
        for (int64_t at = 2 * kBlock * b, v = 0; v < kVectors; ++v, at += kWidth)
            store(reinterpret_cast<float*>(out) + at, load(parts(samples) + at) * gain);
    }
    for (int64_t k = whole * kBlock; k < count; ++k) out[k] = samples[k] * gains[whole];
}

bool count_votes(const int16_t* classes, int64_t count, int64_t* votes, int class_count) {
    // Neighbours mostly agree, and adding to one counter would make each wait for the last.
    constexpr int kRun = 16;
    for (int64_t at = 0; at < count; at += kRun) {
        const int16_t* run = classes + at;
        const bool same =
            at + kRun <= count && !std::memcmp(run, run + 1, (kRun - 1) * sizeof *run);
        const int distinct = same ? 1 : std::min<int64_t>(kRun, count - at);
        for (int k = 0; k < distinct; ++k) {
            if (run[k] < 0 || run[k] >= class_count) return false;
            votes[run[k]] += same ? kRun : 1;
        }
    }
    return true;
}

}  // namespace gr::rfclass::whole_band
