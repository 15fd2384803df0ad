#include <gnuradio/rfclass/runs.h>

#include <functional>
#include <memory>
#include <numeric>

#include "spectrum.h"

namespace gr::rfclass {
namespace {

// Its edges lie kDepth below the density that the kBulk of its power has. The peak would not do,
// as the carrier of fast pulses stands far above the rest of them.
constexpr double kDepth = 0.045, kBulk = 0.7, kBulkDepth = 1e-3;
constexpr int kBulkGap = 3, kFirstReach = 48, kNarrowBins = 8;
constexpr double kSigmas = 3, kLeastExcess = 0.25;
constexpr double kFewLooks = 8;  // with fewer frames, a signal's own spectrum has holes
constexpr double kValley = 4, kHeadroom = 1.5;
constexpr double kOverlaid = 3;  // times its own power in a known band: another is there too

struct Edges {
    int low, high;
    int lowest, highest;  // of the bins that had a say
};

struct Smoothing {
    int length, gap;  // the bins to average, and the hole to allow
    double least;     // the level that the noise then stays below
};

Smoothing smoothing_for(int frames, int bins, double level) {
    int length = std::max(std::min<int>(std::nearbyint(kFewLooks / frames), bins / 4), 1);
    const int gap = 1 + int(kFewLooks / frames / length);
    const auto least = [&] { return gamma_quantile(kSigmas, looks_in(frames, length)) - 1; };
    while (least() > level / 2 && 2 * length <= bins) length *= 2;
    return {length, gap, std::max(least(), kLeastExcess)};
}

void subtract(Spectrum& spectrum, const Neighbour& other, double factor) {
    const Band* band = other.band;
    const int first = (band ? std::max(band->low - 1, 0) : other.patch.low) - spectrum.low;
    const int count = band ? band->densities.size() : other.patch.bins();
    std::vector<double> densities;
    if (band) densities = other.spurious ? band->smooth() : band->densities;
    for (int k = std::max(first, 0); k < std::min(first + count, spectrum.size()); ++k) {
        const double share = band ? densities[k - first] / band->power : 1.0 / count;
        spectrum.excess[k] = std::max(spectrum.excess[k] - factor * share * other.power, 0.0);
    }
}

// Removes the signals that are known already. Returns the bins at which wide ones begin.
std::vector<int> take_out(const std::vector<Neighbour>& others, Spectrum& spectrum,
                          const Patch& patch, int strongest, std::vector<char>& skipped) {
    double* excess = spectrum.excess.data();
    const int size = spectrum.size();
    std::vector<int> walls;
    for (const Neighbour& other : others) {
        const Patch& where = other.patch;
        const double share = double(where.shared_frames(patch)) / patch.frames();
        const int low = std::max(where.low - spectrum.low, 0), high = where.high - spectrum.low;
        if (share <= 0 || high <= 0 || low >= size) continue;
        const int end = std::min(high, size);
        const double power = share * other.power, density = power / where.bins();
        const bool inside = low - 1 <= strongest && strongest <= high;
        const bool faint = density < kDepth * excess[strongest] && !inside;
        if (faint || std::accumulate(excess + low, excess + end, 0.0) > kOverlaid * power) {
            for (int k = low; k < end; ++k) excess[k] -= density;
        } else if (2 * where.bins() < patch.bins() && (inside || where.bins() <= kNarrowBins)) {
            for (int k = std::max(low - 1, 0); k <= high && k < size; ++k)
                skipped[k] = true, excess[k] = 0;
        } else if (inside) {
            subtract(spectrum, other, std::min(2 * share, kHeadroom));
        } else if (low > strongest) {
            walls.push_back(low), std::fill(excess + low, excess + size, 0.0);
        } else {
            walls.push_back(high - 1), std::fill(excess, excess + high, 0.0);
        }
    }
    return walls;
}

// A band ends in the valley before a known or a much stronger signal, and not up its skirt.
void cut_off_neighbours(std::vector<float>& levels, int peak, std::vector<int> walls) {
    const float top = levels[peak];
    for (size_t k = 0; k < levels.size(); ++k) {
        if (levels[k] > kValley * top) walls.push_back(k);
    }
    int above = INT32_MAX, below = -1;
    for (const int wall : walls) {
        if (wall > peak) above = std::min(above, wall);
        if (wall < peak) below = std::max(below, wall);
    }
    const auto first = levels.begin();
    if (above < INT32_MAX) {
        const auto valley = std::min_element(first + peak, first + above);
        std::fill(kValley * *valley < top ? valley : first + above, levels.end(), 0.f);
    }
    if (below >= 0) {
        const auto valley = std::min_element(first + below + 1, first + peak + 1);
        std::fill(first, (kValley * *valley < top ? valley : first + below) + 1, 0.f);
    }
}

std::pair<int, int> run_above(const std::vector<float>& levels, double least, int peak, int gap) {
    const auto high = std::make_unique<bool[]>(levels.size());
    for (size_t k = 0; k < levels.size(); ++k) high[k] = levels[k] > least;
    return run_around(high.get(), nullptr, levels.size(), peak, gap);
}

// The level that kBulk of the power reaches.
float bulk_level(std::vector<float> levels) {
    std::sort(levels.begin(), levels.end(), std::greater<>());
    double rest = kBulk * std::accumulate(levels.begin(), levels.end(), 0.0);
    for (const float level : levels) {
        if ((rest -= level) <= 0) return level;
    }
    return levels.back();
}

std::optional<Edges> edges_in(Spectrum& spectrum, const Patch& patch,
                              const std::vector<Neighbour>& others) {
    const double* excess = spectrum.excess.data();
    const int low = patch.low - spectrum.low, high = patch.high - spectrum.low;
    std::vector<char> skipped(spectrum.size());
    for (int k = 0; k < spectrum.size(); ++k)
        skipped[k] = spectrum.spurs[k] > std::max(spectrum.noise[k], 2 * excess[k]);
    const int strongest = std::max_element(excess + low, excess + high) - excess;
    std::vector<int> walls = take_out(others, spectrum, patch, strongest, skipped), kept;
    const double noise = spectrum.noise[strongest];
    std::vector<float> raw;
    for (int k = 0; k < spectrum.size(); ++k) {
        if (!skipped[k]) kept.push_back(k), raw.push_back(excess[k] / noise);
    }
    const auto place = [&](int bin) -> int {
        return std::lower_bound(kept.begin(), kept.end(), bin) - kept.begin();
    };
    std::transform(walls.begin(), walls.end(), walls.begin(), place);
    const int begin = place(low), end = place(high);
    const double sum = std::accumulate(raw.begin() + begin, raw.begin() + end, 0.0);
    if (!(sum > 0)) return {};

    const auto [length, gap, least] =
        smoothing_for(spectrum.frames, end - begin, sum / (end - begin));
    std::vector<float> levels(raw.size());
    local_mean(raw.data(), raw.size(), length, levels.data());
    const int peak = std::max_element(&levels[begin], levels.data() + end) - levels.data();
    const float top = levels[peak];
    if (!(top > 0)) return {};
    cut_off_neighbours(levels, peak, std::move(walls));
    for (size_t k = 0; k < kept.size(); ++k) {
        if (levels[k] <= least * std::max(spectrum.noise[kept[k]] / noise, 1.0)) levels[k] = 0;
    }
    if (!levels[peak]) return {};

    const auto [lowest, highest] = run_above(levels, kBulkDepth * top, peak, gap + kBulkGap);
    const float bulk = bulk_level({levels.begin() + lowest, levels.begin() + highest});
    if (top <= kDepth * bulk) return {};
    const int span = highest - lowest,
              width = bulk < top / 10 ? span : std::min(patch.bins(), span);
    const auto [first, stop] = run_above(levels, kDepth * bulk, peak, std::max(gap, width / 8));
    const auto bin = [&](int at) { return spectrum.low + kept[at]; };
    return Edges{bin(first), bin(stop - 1) + 1, bin(std::min(first, lowest)),
                 bin(std::max(stop, highest) - 1) + 1};
}

}  // namespace

std::optional<Band> find_band(const Air& air, const Patch& patch, const bool* on, double gain,
                              const std::vector<Neighbour>& others) {
    for (int reach = std::max(kFirstReach, 2 * patch.bins());; reach *= 8) {
        const int low = std::max(patch.low - reach, 0);
        const int high = std::min(patch.high + reach, air.bins);
        Spectrum spectrum(air, {patch.start, patch.stop, low, high}, on, gain);
        const std::optional<Edges> edges = edges_in(spectrum, patch, others);
        if (!edges) return {};
        if ((edges->lowest > low + 1 || !low) && (edges->highest < high - 1 || high == air.bins))
            return spectrum.band(edges->low, edges->high);
    }
}

}  // namespace gr::rfclass
