// What the signal-processing kernels share: a vector of floats, and a build for each processor.
#pragma once

#include <cstring>

#if defined(__x86_64__) && defined(__GLIBC__)
#define RFCLASS_CLONED __attribute__((target_clones("fma", "default")))
#else
#define RFCLASS_CLONED
#endif
#define RFCLASS_INLINED inline __attribute__((always_inline))

namespace gr::rfclass {

constexpr int kWidth = 8;
using Floats = float __attribute__((vector_size(kWidth * sizeof(float))));

#if defined(__clang__)
#define RFCLASS_SHUFFLE __builtin_shufflevector
#else
using Lanes = int __attribute__((vector_size(sizeof(Floats))));
#define RFCLASS_SHUFFLE(one, other, ...) __builtin_shuffle(one, other, Lanes{__VA_ARGS__})
#endif

RFCLASS_INLINED Floats load(const float* from) {
    Floats values;
    std::memcpy(&values, from, sizeof values);
    return values;
}

RFCLASS_INLINED void store(float* to, Floats values) { std::memcpy(to, &values, sizeof values); }

RFCLASS_INLINED float sum(Floats v) {
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

}  // namespace gr::rfclass
