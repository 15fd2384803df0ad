#include <gnuradio/rfclass/gate.h>
#include <gnuradio/rfclass/runs.h>

#include <numeric>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr float kDepth = 0.05f, kFirmDepth = 0.14f;  // of its level, down to which it is on
constexpr double kSigmas = 4.6, kGuardSigmas = 2, kLeastExcess = 0.2;
constexpr int kMostSmoothing = 256;
constexpr double kWideShare = 0.5;  // of the band; a wider signal raises the measured gain
constexpr float kMostLevel = 1e14f;
constexpr float kMostSlope = 10;  // of a skirt, from guard to guard; more is a neighbour in one
constexpr double kHiding = 2, kHeadroom = 1.4;  // a neighbour's power, over the signal's; its own
constexpr float kLeastLeft = 0.3f;              // of the band, when neighbours are left out

RFCLASS_CLONED
void weighted_sums(const Air& air, int64_t start, int64_t stop, int low, const float* weights,
                   int count, float* out) {
    for (int64_t frame = start; frame < stop; ++frame) {
        const float* power = air.frame(frame) + low;
        __builtin_prefetch(air.frame(frame + 8) + low);
        Floats sums = {};
        int k = 0;
        for (; k + kWidth <= count; k += kWidth) sums += load(power + k) * load(weights + k);
        float total = sum(sums);
        for (; k < count; ++k) total += power[k] * weights[k];
        *out++ = total;
    }
}

}  // namespace

struct Gate::Series {
    int64_t start, stop;
    std::array<std::vector<float>, 3> levels;
    std::vector<float> gains;  // over that at which the band was measured

    // The frames that a neighbour reaches, from `start`.
    std::pair<int64_t, int64_t> span(const Patch& other) const {
        return {std::clamp(other.start - 1, start, stop) - start,
                std::clamp(other.stop + 1, start, stop) - start};
    }
};

Gate::Gate(const Air& air, const Band& band, double gain, int spare)
    : low_(std::max(band.low - spare, 0)),
      high_(std::min(band.high + spare, air.bins)),
      power_(band.power),
      level_(band.power / (band.noise * (high_ - low_))),
      gain_(gain) {
    const int bins = high_ - low_, gap = bins / 4 + 1, width = std::max(bins / 4, 3);
    const auto noise_peak = [&](double sigmas, int count) {
        return gamma_quantile(sigmas, looks_in(smoothing_, count));
    };
    while (noise_peak(kSigmas, bins) - 1 > level_ / 2 && smoothing_ < kMostSmoothing)
        smoothing_ *= 2;
    threshold_ = std::max(noise_peak(kSigmas, bins), 1 + kLeastExcess);
    guard_peak_ = noise_peak(kGuardSigmas, width);
    wide_ = bins > kWideShare * air.bins;
    first_ = std::max(low_ - gap - width, 0), last_ = std::min(high_ + gap + width, air.bins);
    for (int bin = first_; bin < last_; ++bin) {
        const double noise = std::max(air.noise[bin] * gain, 1e-3 * band.noise);
        scale_.push_back(1 / noise), spurs_.push_back(air.spurs[bin] / noise);
    }
    const int ranges[3][2] = {{low_, high_}, {first_, low_ - gap}, {high_ + gap, last_}};
    for (int row = 0; row < 3; ++row) {
        std::vector<float> trust;
        for (int bin = ranges[row][0]; bin < ranges[row][1]; ++bin) {
            trust.push_back(1 / (1 + kSpurDoubt * spurs_[bin - first_] / (level_ * bins)));
        }
        means_[row] = mean_of(ranges[row][0], ranges[row][1], std::move(trust));
    }
}

Gate::Mean Gate::mean_of(int low, int high, std::vector<float> shares) const {
    Mean mean{low, high, std::move(shares), {}, 0};
    const double total = std::accumulate(mean.shares.begin(), mean.shares.end(), 0.0);
    for (int bin = low; bin < high; ++bin) {
        const float share = mean.shares[bin - low] /= total;
        mean.weights.push_back(share * scale_[bin - first_]);
        mean.spurs += share * spurs_[bin - first_];
    }
    return mean;
}

void Gate::measure(const Air& air, const Mean& mean, int64_t start, int64_t stop,
                   float* out) const {
    weighted_sums(air, start, stop, mean.low, mean.weights.data(), mean.weights.size(), out);
    for (int64_t frame = start; frame < stop; ++frame, ++out) {
        *out = std::min(*out, kMostLevel);
        if (mean.spurs) {
            *out -= mean.spurs * std::max(air.gains[frame % air.history] / air.usual_gain, 1.0);
        }
    }
}

bool Gate::is_narrow(const Patch& other) const {
    return 2 * other.shared_bins(low_, high_) < high_ - low_;
}

// Takes the level from the other bins while signals are on in small parts of the band.
void Gate::leave_out(const Air& air, const std::vector<Neighbour>& others, Series& series) const {
    std::vector<Patch> narrow;
    std::vector<int64_t> changes;
    for (const auto& [patch, power, band, spurious] : others) {
        if (patch.shared_bins(low_, high_) >= 0 && !spurious && is_narrow(patch) &&
            power > kDepth / 2 * power_) {
            const auto [begin, end] = series.span(patch);
            narrow.push_back(patch), changes.push_back(begin), changes.push_back(end);
        }
    }
    std::sort(changes.begin(), changes.end());
    changes.erase(std::unique(changes.begin(), changes.end()), changes.end());
    for (size_t k = 1; k < changes.size(); ++k) {
        const int64_t first = changes[k - 1];
        std::vector<float> shares = means_[0].shares;
        for (const Patch& patch : narrow) {
            const auto [begin, end] = series.span(patch);
            if (first < begin || first >= end) continue;
            for (int bin = std::max(patch.low - 1, low_); bin <= patch.high && bin < high_; ++bin)
                shares[bin - low_] = 0;
        }
        if (std::accumulate(shares.begin(), shares.end(), 0.f) > kLeastLeft) {
            measure(air, mean_of(low_, high_, std::move(shares)), series.start + first,
                    series.start + changes[k], &series.levels[0][first]);
        }
    }
}

void Gate::allow_for(const Neighbour& other, Series& series, bool* hidden) const {
    const Patch& where = other.patch;
    const auto [begin, end] = series.span(where);
    const auto ignore_guard = [&, begin = begin, end = end](int row) {
        std::copy(series.gains.begin() + begin, series.gains.begin() + end,
                  series.levels[row].begin() + begin);
    };
    if (is_narrow(where)) {
        for (const int row : {1, 2}) {
            if (where.low < means_[row].high && means_[row].low < where.high) ignore_guard(row);
        }
        return;
    }
    const double ratio = other.power * where.shared_bins(low_, high_) / where.bins() / power_;
    if (ratio > kHiding) {
        std::fill(hidden + begin, hidden + end, true);
    } else if (!other.spurious) {
        for (int64_t k = begin; k < end; ++k) {
            const float left = series.levels[0][k] -= kHeadroom * ratio * level_;
            // What is left may be too little, though this one is on.
            hidden[k] |= ratio > 1 / kHiding && left < 1 + kFirmDepth * level_;
        }
        ignore_guard(1), ignore_guard(2);
    }
}

void Gate::presence(const Air& air, int64_t start, int64_t stop,
                    const std::vector<Neighbour>& around, const Presence& out) const {
    const int64_t count = stop - start;
    std::vector<Neighbour> others;
    std::copy_if(around.begin(), around.end(), std::back_inserter(others), [&](const auto& each) {
        return each.patch.shared_bins(first_, last_) > 0 &&
               each.patch.shared_frames({start, stop, 0, 0}) > 0;
    });
    Series series{start, stop, {}, std::vector<float>(count)};
    auto& levels = series.levels;
    auto& gains = series.gains;
    for (int64_t k = 0; k < count; ++k) gains[k] = air.gains[(start + k) % air.history] / gain_;
    for (int row = 0; row < 3; ++row) {
        levels[row] = gains;
        if (!means_[row].weights.empty()) {
            measure(air, means_[row], start, stop, levels[row].data());
        } else if (wide_) {
            for (float& level : levels[row]) level = std::min(level, 1.f);
        }
    }
    leave_out(air, others, series);
    std::fill_n(out.hidden, count, false);
    for (const Neighbour& other : others) allow_for(other, series, out.hidden);
    std::copy(levels[0].begin(), levels[0].end(), out.excess);
    if (smoothing_ > 1) {
        std::vector<float> smooth(count);
        for (auto* each : {&levels[0], &levels[1], &levels[2], &gains}) {
            local_mean(each->data(), count, smoothing_, smooth.data());
            each->swap(smooth);
        }
    }
    const float peak = guard_peak_, threshold = threshold_, level = level_;
    for (int64_t k = 0; k < count; ++k) {
        const float below = levels[1][k], above = levels[2][k], fall = std::min(gains[k], 1.f);
        const float lesser = std::max(std::min(below, above), 0.f);
        const float guard =
            std::sqrt(lesser * std::min(lesser + std::abs(below - above), kMostSlope * lesser));
        const float floor =
            wide_ ? fall : std::max(std::min(gains[k], std::max(peak * guard, 1.f)), guard / peak);
        const float least = std::max(floor * threshold, floor + kDepth * level * fall);
        out.on[k] = levels[0][k] > least && !out.hidden[k];
        out.firm[k] = out.on[k] && levels[0][k] > floor + kFirmDepth * level * fall;
        out.excess[k] -= floor;
    }
}

}  // namespace gr::rfclass
