// A way to run a network: it owns the weights in the form that its kernel wants.
#pragma once

#include <memory>
#include <stdexcept>

#include "kernels.h"

namespace gr::rfclass {

// How windows are dealt to lanes. `interleaved` lanes share a run of consecutive windows by taking
// turns, `per_lane` windows each; the next lanes take the next run.
struct Layout {
    int window, classes;
    int lanes;  // in one pass
    int interleaved = 1, per_lane = 1;
};

class Method {
public:
    virtual ~Method() = default;
    virtual const char* name() const = 0;
    virtual Layout layout() const = 0;
    virtual size_t scratch_bytes() const = 0;
    // One pass. Returns whether every sample was finite.
    virtual bool run(const Lane* lanes, char* scratch) const = 0;
};

// The cheaper of overlap-save and the direct method, for windows that are `stride` apart.
std::unique_ptr<Method> make_method(const FilterNetwork&, int stride, const Kernels&);
std::unique_ptr<Method> make_method(const SnapshotNetwork&, const Kernels&);

inline void require(bool condition, const char* requirement) {
    if (!condition) throw std::invalid_argument(requirement);
}

}  // namespace gr::rfclass
