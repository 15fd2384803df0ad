#include <gnuradio/rfclass/sync_search.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr int kPhases = 4;  // positions tried in a chip
constexpr int kGate = 16;   // chips of preamble that must look right before the rest is compared
constexpr float kGateLikeness = .5f, kOpenLikeness = .8f, kLikely = .65f, kClearLikeness = .8f;
constexpr double kSureNats = 5;     // for each chip of the word, against its opposite
constexpr double kClickNats = 2.9;  // the most that a wrong chip weighs, as an echo may cause it
constexpr double kDoubtfulDeviation = .5;  // of the least: noise shrinks what is measured
constexpr double kLeastDepth = .4;  // of OOK; chips three times as fast leave a ripple of a third
constexpr int kChipsAnError = 24;   // of the preamble
constexpr double kMostSpill = .45;  // of a chip's level, into each neighbour

// Good to 2e-5 radians. Unlike std::atan2, it vectorises.
RFCLASS_INLINED float angle(float y, float x) {
    const float ax = std::abs(x), ay = std::abs(y);
    const float t = std::min(ax, ay) / std::max(std::max(ax, ay), 1e-37f), s = t * t;
    float a = t * (.999866f + s * (-.3302995f + s * (.180141f + s * (-.085133f + s * .0208351f))));
    a = ay > ax ? float(M_PI / 2) - a : a;
    return std::copysign(x < 0 ? float(M_PI) - a : a, y);
}

// The running sum of the frequency, in radians, or of the envelope.
RFCLASS_INLINED std::vector<double> trace_of(const std::complex<float>* samples, int64_t count,
                                             bool envelope) {
    const float* x = reinterpret_cast<const float*>(samples);
    std::vector<float> steps(count);
    if (envelope) {
        for (int64_t k = 1; k < count; ++k) {
            steps[k] =
                (std::sqrt(std::norm(samples[k - 1])) + std::sqrt(std::norm(samples[k]))) / 2;
        }
    } else {
        for (int64_t k = 1; k < count; ++k) {
            const float re = x[2 * k], im = x[2 * k + 1], c = x[2 * k - 2], s = x[2 * k - 1];
            steps[k] = angle(im * c - re * s, re * c + im * s);
        }
    }
    std::vector<double> trace(count);
    std::inclusive_scan(steps.begin(), steps.end(), trace.begin(), std::plus<double>(), 0.);
    return trace;
}

// Sums over the chips at kWidth neighbouring positions.
struct Sums {
    Floats levels{}, squares{}, products{};
    float chips = 0, count = 0;

    RFCLASS_INLINED void add(const float* heard, const float* pattern, int length) {
        for (int k = 0; k < length; ++k) {
            const Floats level = load(heard + kPhases * k);
            levels += level, squares += level * level, products += pattern[k] * level;
            chips += pattern[k];
        }
        count += length;
    }

    // The correlation coefficient, squared but with its sign. A steady level correlates with none.
    RFCLASS_INLINED Floats likeness() const {
        const Floats covariance = products - levels * (chips / count);
        const Floats variance = squares * 1.0001f - levels * levels / count + 1e-30f;
        const Floats squared = covariance * covariance / variance / (count - chips * chips / count);
        return covariance < 0 ? -squared : squared;
    }
};

RFCLASS_INLINED bool any_above(Floats values, float least) {
    return sum(values > least ? Floats{} + 1 : Floats{}) > 0;
}

// Least squares for: level = centre + swing * chip + spill * (the chip's two neighbours).
struct Levels {
    double centre, swing, spill, against = 0;
    bool clear;

    Levels(const float* heard, const Chips& chips, int preamble) {
        const int n = chips.size();
        const auto level = [&](int k) { return double(heard[kPhases * k]); };
        double mean = 0;
        for (int k = 0; k < n; ++k) mean += level(k);
        mean /= n;
        double lead = 0;
        for (int k = 0; k < n; ++k) lead += (level(k) - mean) * chips[k];
        const auto chip = [&](int k) -> double {
            return k < 0 || k == n ? ((level(k) - mean) * lead > 0 ? 1 : -1) : chips[k];
        };
        const auto beside = [&](int k) { return chip(k - 1) + chip(k + 1); };
        double c = 0, b = 0, cc = 0, cb = 0, bb = 0, lc = 0, lb = 0, ll = 0;
        for (int k = 0; k < n; ++k) c += chip(k), b += beside(k);
        c /= n, b /= n;
        for (int k = 0; k < n; ++k) {
            const double l = level(k) - mean, x = chip(k) - c, y = beside(k) - b;
            cc += x * x, cb += x * y, bb += y * y, lc += l * x, lb += l * y, ll += l * l;
        }
        bb += 1;  // keeps the spill small where the pattern can't tell it from the swing
        swing = (lc * bb - lb * cb) / (cc * bb - cb * cb);
        spill = (lb * cc - lc * cb) / (cc * bb - cb * cb);
        centre = mean - swing * c - spill * b;
        const double noise = std::max(ll - swing * lc - spill * lb, 0.) / (n - 3);
        int errors = 0, doubts = 0;
        for (int k = 0; k < n; ++k) {
            const double margin = swing * chip(k) * (level(k) - centre - spill * beside(k));
            // Without its spill, or else a bare carrier would pass for a flattened 0101.
            errors += k < preamble && swing * chip(k) * (level(k) - centre) <= 0;
            doubts += k >= preamble && 2 * margin <= kSureNats * noise;
            if (k >= preamble && margin < 0) against += std::min(-2 * margin / noise, kClickNats);
        }
        clear = !doubts && errors <= preamble / kChipsAnError &&
                std::abs(spill) < kMostSpill * std::abs(swing);
    }
};

// Whether the chips that look wrong are beyond doubt, so that a better reading is of no use.
bool is_another_word(const float* heard, Chips chips, int preamble, const Levels& fit) {
    for (size_t k = preamble; k < chips.size(); ++k) {
        chips[k] = (heard[kPhases * k] - fit.centre) * fit.swing > 0 ? 1 : -1;
    }
    return Levels(heard, chips, preamble).clear;
}

RFCLASS_INLINED SyncMatch search(const SyncPattern& pattern, const std::vector<double>& trace,
                                 double rate, double sample_rate, int64_t searched, bool& hopeful) {
    const int preamble = pattern.preamble.size(), word = pattern.words[0].size();
    const int gate = std::min(preamble, kGate), span = kPhases * (preamble + word + 2);
    const bool fsk = pattern.most_deviation > 0;
    const double step = sample_rate / rate / kPhases, hertz = rate / (2 * M_PI);
    const int64_t first = std::max<int64_t>(searched / step - span - 2 * kPhases, 0);
    const int64_t points = int64_t((int64_t(trace.size()) - 2) / step) - first;
    const int64_t positions = points - span;  // of the chip before the pattern
    SyncMatch best;
    if (positions <= 0) return best;

    thread_local std::vector<double> grid;
    thread_local std::vector<float> levels;
    grid.resize(points), levels.assign(points + kWidth, 0);
    double* at = grid.data();
    for (int64_t k = 0; k < points; ++k) {
        const double place = (first + k) * step;
        const int64_t whole = place;
        at[k] = trace[whole] + (place - whole) * (trace[whole + 1] - trace[whole]);
    }
    float* level = levels.data();
    for (int64_t k = 0; k + kPhases < points; ++k) level[k] = at[k + kPhases] - at[k];
    const float* heard = level + kPhases;
    const auto unsigned_if_fsk = [fsk](Floats v) { return fsk ? (v < 0 ? -v : v) : v; };

    std::vector<std::tuple<int64_t, float, int>> peaks;  // position, likeness squared, word
    for (int64_t k = 0; k < positions; k += kWidth) {
        Sums tail;
        tail.add(heard + k, pattern.preamble.data(), gate);
        if (std::abs(tail.chips) < gate) {
            const Floats likeness = unsigned_if_fsk(tail.likeness());
            if (!any_above(likeness, kGateLikeness * kGateLikeness)) continue;
            hopeful |= any_above(likeness, kLikely * kLikely);
            if (k + 3 * kWidth >= positions) {
                best.open |= any_above(likeness, kOpenLikeness * kOpenLikeness);
            }
        } else {
            hopeful = true;
        }
        tail.add(heard + k + kPhases * gate, pattern.preamble.data() + gate, preamble - gate);
        Floats most{}, which{};
        for (size_t w = 0; w < pattern.words.size(); ++w) {
            Sums whole = tail;
            whole.add(heard + k + kPhases * preamble, pattern.words[w].data(), word);
            const Floats likeness = unsigned_if_fsk(whole.likeness());
            which = likeness > most ? Floats{} + float(w) : which;
            most = likeness > most ? likeness : most;
        }
        for (int lane = 0; lane < std::min<int64_t>(kWidth, positions - k); ++lane) {
            if (most[lane] < kGateLikeness * kGateLikeness) continue;
            if (peaks.empty() || std::get<0>(peaks.back()) + span < k + lane) {
                peaks.emplace_back(k + lane, most[lane], which[lane]);
            } else if (most[lane] > std::get<1>(peaks.back())) {
                peaks.back() = {k + lane, most[lane], which[lane]};
            }
        }
    }

    for (const auto& [position, squared, which] : peaks) {
        const double likeness = std::sqrt(squared);
        if (likeness < kLikely) continue;
        Chips chips = pattern.preamble;
        chips.insert(chips.end(), pattern.words[which].begin(), pattern.words[which].end());
        const Levels fit(heard + position, chips, preamble);
        const double deviation = fsk ? std::abs(fit.swing + 2 * fit.spill) * hertz : 0;
        if (deviation < kDoubtfulDeviation * pattern.least_deviation) continue;
        if (!fsk && fit.swing + 2 * fit.spill < kLeastDepth * fit.centre) continue;
        if (fit.against > 0 && is_another_word(heard + position, chips, preamble, fit)) continue;
        const bool clear = fit.clear && likeness > kClearLikeness &&
                           deviation >= pattern.least_deviation &&
                           deviation <= pattern.most_deviation;
        if (clear || likeness > best.likeness) {
            const double start = (first + position + kPhases * (preamble + 1)) * step;
            const double centre = fsk ? fit.centre * hertz : 0;
            best = {clear, best.open, likeness, start, fit.against, rate, centre, deviation};
        }
        if (clear) break;
    }
    return best;
}

}  // namespace

RFCLASS_CLONED
std::vector<SyncMatch> find_syncs(const std::vector<const SyncPattern*>& patterns,
                                  const std::complex<float>* samples, int64_t count,
                                  double sample_rate, int64_t searched) {
    std::vector<double> traces[2];
    std::vector<SyncMatch> matches;
    for (const SyncPattern* pattern : patterns) {
        const bool ook = pattern->most_deviation == 0;
        if (traces[ook].empty()) traces[ook] = trace_of(samples, count, ook);
        SyncMatch best;
        bool open = false;
        const auto attempt = [&](double rate) __attribute__((always_inline)) {
            bool hopeful = false;
            const SyncMatch match =
                search(*pattern, traces[ook], rate, sample_rate, searched, hopeful);
            open |= match.open;
            if (std::tie(match.clear, match.likeness) > std::tie(best.clear, best.likeness)) {
                best = match;
            }
            return hopeful;
        };
        for (const std::vector<double>& near : pattern->rates) {
            for (const double& rate : near) {
                if (!attempt(rate) && &rate == &near[0]) break;
            }
        }
        best.open = open;
        matches.push_back(best);
        if (best.clear) break;
    }
    return matches;
}

}  // namespace gr::rfclass
