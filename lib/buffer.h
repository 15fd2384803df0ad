// Zeroed memory that is aligned for any vector.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "kernels.h"

namespace gr::rfclass {

template <typename T>
class Buffer {
public:
    explicit Buffer(size_t count) {
        // Weights and scratch span more small pages than the TLB holds.
        constexpr size_t kHugePage = 2 << 20;
        const size_t needed = count * sizeof(T);
        const size_t alignment = needed >= kHugePage / 8 ? kHugePage : kCacheLine;
        const size_t bytes = (needed / alignment + 1) * alignment;
        data_.reset(static_cast<T*>(std::aligned_alloc(alignment, bytes)));
        if (!data_) throw std::bad_alloc();
#if defined(MADV_HUGEPAGE)
        if (alignment == kHugePage) madvise(data_.get(), bytes, MADV_HUGEPAGE);
#endif
        std::memset(data_.get(), 0, needed);
    }

    T* data() const { return data_.get(); }

private:
    struct Free {
        void operator()(T* memory) const { std::free(memory); }
    };
    std::unique_ptr<T, Free> data_;
};

}  // namespace gr::rfclass
