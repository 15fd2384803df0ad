// Which builds of simd/ this processor can run.
#include <gnuradio/rfclass/engine.h>

#include <stdexcept>

#include "kernels.h"

namespace gr::rfclass {

namespace avx512 {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace portable {
extern const Kernels kKernels;
}

namespace {

std::vector<const Kernels*> usable_kernels() {
    std::vector<const Kernels*> usable;
#if defined(RFCLASS_X86_KERNELS)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
            usable.push_back(&avx512::kKernels);
        }
        usable.push_back(&avx2::kKernels);
    }
#endif
    usable.push_back(&portable::kKernels);
    return usable;
}

}  // namespace

std::vector<std::string> instruction_sets() {
    std::vector<std::string> names;
    for (const Kernels* kernels : usable_kernels()) names.emplace_back(kernels->name);
    return names;
}

const Kernels& kernels_for(const std::string& instruction_set) {
    for (const Kernels* kernels : usable_kernels()) {
        if (instruction_set == kernels->name) return *kernels;
    }
    throw std::invalid_argument("this processor can't run " + instruction_set);
}

}  // namespace gr::rfclass
