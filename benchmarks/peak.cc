// Prints the float32 operations a second of one core that does nothing but multiply-adds.
#include <algorithm>
#include <cstdio>
#include <ctime>

#if defined(__AVX512F__)
constexpr int kLanes = 16, kChains = 12;
#elif defined(__AVX__)
constexpr int kLanes = 8, kChains = 12;
#else
constexpr int kLanes = 4, kChains = 16;
#endif
using Vec = float __attribute__((vector_size(kLanes * sizeof(float))));

int main() {
    constexpr int kTrials = 50, kRounds = 2'000'000;
    volatile float opaque = 0.5f;
    const Vec half = Vec{} + float(opaque);
    double quickest = 1e9;
    for (int trial = 0; trial < kTrials; ++trial) {
        Vec chains[kChains];
        for (Vec& chain : chains) chain = Vec{} + float(opaque);
        const std::clock_t began = std::clock();
        for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 16
            for (Vec& chain : chains) chain = chain * half + half;
        }
        quickest = std::min(quickest, double(std::clock() - began) / CLOCKS_PER_SEC);
        for (int k = 1; k < kChains; ++k) chains[0] += chains[k];
        for (int lane = 0; lane < kLanes; ++lane) opaque = chains[0][lane];
    }
    std::printf("%g\n", 2.0 * kLanes * kChains * kRounds / quickest);
}
