#include <gnuradio/rfclass/sync_odds.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "vector.h"

namespace gr::rfclass {
namespace {

constexpr int kBins = 32;        // of the carrier's phase at the start of a chip
constexpr int kTaps = 6;         // bins over which a phase step is spread
constexpr float kJump = 1e-4f;   // the chance that the phase starts afresh
constexpr float kMostNats = 30;  // that one chip may weigh
constexpr double kHopeless = 8;  // nats below the likeliest chips

using Phases = std::array<float, kBins>;

// Good to 1e-4 from -80 to 80. Unlike std::exp, it vectorises.
RFCLASS_INLINED Floats exponential(Floats x) {
    using Integers = int32_t __attribute__((vector_size(sizeof(Floats))));
    const Floats twos = x * float(M_LOG2E) + 127;
    const Floats whole = __builtin_convertvector(__builtin_convertvector(twos, Integers), Floats);
    const Floats f = twos - whole;
    const Floats power = Floats(__builtin_convertvector(whole * (1 << 23), Integers));
    return power * (1 + f * (.695502f + f * (.226270f + f * .078024f)));
}

RFCLASS_INLINED float dot(const Phases& a, const Phases& b) {
    Floats total{};
    for (int k = 0; k < kBins; k += kWidth) total += load(&a[k]) * load(&b[k]);
    return sum(total);
}

// Turns a distribution of phases by an angle, and blurs it.
struct Turn {
    int first;
    float taps[kTaps];

    Turn(double angle, double wander) {
        const double bins = angle * kBins / (2 * M_PI), spread = wander * kBins / (2 * M_PI);
        const int least = int(std::floor(bins)) - kTaps / 2 + 1;
        double total = 0;
        for (int k = 0; k < kTaps; ++k) {
            total += taps[k] = std::exp(-std::pow((least + k - bins) / spread, 2) / 2);
        }
        for (float& tap : taps) tap /= total;
        first = (-least % kBins + kBins) % kBins + kBins;
    }

    RFCLASS_INLINED void add(const Phases& from, Phases& to) const {
        float ring[3 * kBins];
        for (int k = 0; k < 3 * kBins; k += kWidth) store(ring + k, load(&from[k % kBins]));
        for (int k = 0; k < kBins; k += kWidth) {
            Floats total = load(&to[k]);
            for (int tap = 0; tap < kTaps; ++tap) total += taps[tap] * load(ring + first + k - tap);
            store(&to[k], total);
        }
    }
};

// The likelihood of each phase, as a distribution and the log of its scale.
struct Path {
    Phases phases;
    double nats = 0, scale = 1;  // logs are slow, so the scale gathers first

    Path() { phases.fill(1.f / kBins); }

    RFCLASS_INLINED void take(const Phases& weights) {
        Floats total{};
        for (int k = 0; k < kBins; k += kWidth) total += load(&weights[k]);
        const float factor = 1 / sum(total);
        for (int k = 0; k < kBins; ++k) phases[k] = weights[k] * factor + kJump / kBins;
        scale *= sum(total);
        if (scale > 1e100 || scale < 1e-100) nats += std::log(scale), scale = 1;
    }

    RFCLASS_INLINED double joined(const Path& rest) const {
        return nats + rest.nats + std::log(scale * rest.scale * dot(phases, rest.phases) * kBins);
    }
};

RFCLASS_INLINED Phases times(const Phases& a, const Phases& b) {
    Phases product;
    for (int k = 0; k < kBins; ++k) product[k] = a[k] * b[k];
    return product;
}

// [2 * chip + tone]: how well the tone fits the chip, for each phase at its start.
RFCLASS_INLINED std::vector<Phases> fits_of(const FskModel& model,
                                            const std::complex<float>* samples, int chips) {
    const int length = model.samples_a_chip;
    Phases cosines, sines;
    for (int k = 0; k < kBins; ++k) {
        cosines[k] = std::cos(2 * M_PI * k / kBins), sines[k] = std::sin(2 * M_PI * k / kBins);
    }
    std::vector<Phases> fits(2 * chips);
    for (int tone = 0; tone < 2; ++tone) {
        std::vector<std::complex<float>> wave(length);
        for (int k = 0; k < length; ++k) {
            const double turns = model.offset * k + (tone - .5) * model.index * (k + .5) / length;
            wave[k] = std::polar(model.gain, -2 * M_PI * turns);
        }
        for (int chip = 0; chip < chips; ++chip) {
            float re = 0, im = 0;
            for (int k = 0; k < length; ++k) {
                const std::complex<float> x = samples[chip * length + k], w = wave[k];
                re += x.real() * w.real() - x.imag() * w.imag();
                im += x.real() * w.imag() + x.imag() * w.real();
            }
            const float limit = std::min(1.f, kMostNats / std::sqrt(re * re + im * im + 1e-30f));
            Phases& fit = fits[2 * chip + tone];
            for (int k = 0; k < kBins; k += kWidth) {
                const Floats nats = limit * (re * load(&cosines[k]) + im * load(&sines[k]));
                store(&fit[k], exponential(nats));
            }
        }
    }
    return fits;
}

double log_sum(double a, double b) {
    return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

}  // namespace

RFCLASS_CLONED
SyncOdds sync_odds(const FskModel& model, const std::complex<float>* samples, int chips,
                   const Bits& period, const std::vector<SyncWords>& protocols) {
    const std::vector<Phases> fits = fits_of(model, samples, chips);
    const double drift = 2 * M_PI * model.offset * model.samples_a_chip, swing = M_PI * model.index;
    const Turn forward[2] = {{drift - swing, model.wander}, {drift + swing, model.wander}};
    const Turn backward[2] = {{swing - drift, model.wander}, {-swing - drift, model.wander}};
    const auto send = [&](Path& path, int chip, int tone) __attribute__((always_inline)) {
        Phases next{};
        forward[tone].add(times(path.phases, fits[2 * chip + tone]), next);
        path.take(next);
    };

    std::vector<Path> random(chips + 1), preamble(chips + 1);  // from each chip on, and up to it
    for (int chip = chips - 1; chip >= 0; --chip) {
        Phases either{};
        for (int tone = 0; tone < 2; ++tone) {
            Phases turned{};
            backward[tone].add(random[chip + 1].phases, turned);
            for (int k = 0; k < kBins; ++k) either[k] += turned[k] * fits[2 * chip + tone][k] / 2;
        }
        random[chip] = random[chip + 1];
        random[chip].take(either);
    }
    std::vector<double> ends(chips + 1, -1e30);
    int end = 0;
    for (int chip = 0; chip <= chips; ++chip) {
        if (chip) {
            preamble[chip] = preamble[chip - 1];
            send(preamble[chip], chip - 1, period[(chip - 1) % period.size()]);
        }
        ends[chip] = preamble[chip].joined(random[chip]);
        if (ends[chip] > ends[end]) end = chip;
        if (ends[chip] < ends[end] - 4 * kHopeless) break;
    }

    SyncOdds odds{ends[0], ends[end] - ends[0], end, {}};
    std::vector<int> starts;
    double foreign = -1e30;
    for (int chip = 0; chip <= chips; ++chip) {
        if (ends[chip] < ends[end] - kHopeless) continue;
        starts.push_back(chip);
        foreign = log_sum(foreign, ends[chip]);
    }
    for (const SyncWords& words : protocols) {
        WordOdds& found = odds.words.emplace_back();
        double best = -1e30;
        for (const int start : starts) {
            const std::vector<Bits>& choices = words[start % words.size()];
            for (const Bits& word : choices) {
                const int length = word.size();
                if (start + length > chips) continue;
                Path path = preamble[start];
                double nats = ends[start];
                int sent = 0;
                // No chip can add more than a bit, so most words are soon given up.
                const auto hopeful = [&] {
                    return nats + (length - sent) * M_LN2 > ends[end] &&
                           nats - sent * M_LN2 > ends[start] - kHopeless;
                };
                for (; sent < length && hopeful(); ++sent) {
                    send(path, start + sent, word[sent]);
                    nats = path.joined(random[start + sent + 1]);
                }
                if (sent < length) continue;
                found.nats = log_sum(found.nats, nats - foreign - std::log(choices.size()));
                if (nats > best) {
                    best = nats, found.start = start;
                    found.posterior = nats - length * M_LN2 - ends[start];
                }
            }
        }
    }
    return odds;
}

}  // namespace gr::rfclass
