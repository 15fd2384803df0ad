// Built once for each instruction set; lib/CMakeLists.txt names it and gives its shape.
#include "direct.h"
#include "overlap_save.h"
#include "snapshot.h"

#define RFCLASS_QUOTE(name) #name
#define RFCLASS_NAME(name) RFCLASS_QUOTE(name)

namespace gr::rfclass::RFCLASS_ISA {
namespace {

void transform(float* block, const Scalar* twiddles) {
    forward_fft(reinterpret_cast<Complex*>(block), twiddles);
}

template <typename Method, typename Plan>
size_t scratch_bytes(const Plan& plan) {
    Scratch tally{nullptr, 0};
    Method{plan, tally};
    return tally.used;
}

template <typename Method, typename Plan>
bool run(const Plan& plan, const Lane* lanes, char* memory) {
    Scratch scratch{memory, 0};
    return Method{plan, scratch}.run(lanes);
}

}  // namespace

extern const Kernels kKernels = {
    RFCLASS_NAME(RFCLASS_ISA),
    kLanes,
    kSnapshotRows,
    transform,
    {scratch_bytes<OverlapSave>, run<OverlapSave>},
    {scratch_bytes<Direct>, run<Direct>},
    {scratch_bytes<Snapshot>, run<Snapshot>},
};

}  // namespace gr::rfclass::RFCLASS_ISA
