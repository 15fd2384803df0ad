// Deals a call's windows to lanes, and its passes to threads.
#include <gnuradio/rfclass/engine.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "buffer.h"
#include "method.h"
#include "thread_pool.h"

#if defined(__SSE2__)
#include <pmmintrin.h>
#endif

namespace gr::rfclass {
namespace {

// A tile fills this many lanes, unless it would be too long: a live label waits for a whole one.
constexpr int kTileLanes = 16;
constexpr int64_t kTileSamples = 6000;

// On x86 a product with a denormal can take a hundred times longer, so treat them as zero.
class WithoutDenormals {
#if defined(__SSE2__)
public:
    WithoutDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
    ~WithoutDenormals() { _mm_setcsr(saved_); }

private:
    const unsigned saved_ = _mm_getcsr();
#endif
};

// The windows of one call.
struct Job {
    Layout layout;
    int64_t stride, windows;
    const Scalar* samples;
    int16_t* best;
    float* scores;

    int64_t passes() const {
        const int64_t run = int64_t{layout.interleaved} * layout.per_lane;
        const int64_t lanes = windows / run * layout.interleaved +
                              std::min<int64_t>(windows % run, layout.interleaved);
        return (lanes + layout.lanes - 1) / layout.lanes;
    }

    // A lane sees its own windows' samples and no others, so nothing else can affect its rounding.
    Lane lane(int64_t number) const {
        const int step = layout.interleaved;
        const int64_t first = number / step * step * layout.per_lane + number % step;
        if (first >= windows) return {};
        const int count = int(std::min<int64_t>(layout.per_lane, (windows - first - 1) / step + 1));
        return {samples + first * stride,
                int((count - 1) * step * stride + layout.window),
                count,
                step,
                best + first,
                scores ? scores + first * layout.classes : nullptr};
    }

    void void_spoilt_windows(const Lane& lane) const {
        const auto spoilt = [](Scalar x) { return !std::isfinite(x.re) || !std::isfinite(x.im); };
        const Scalar *next = nullptr, *end = lane.samples + lane.sample_count;
        for (int64_t window = 0; window < lane.windows; ++window) {
            const int64_t row = window * lane.window_step;
            const Scalar* start = lane.samples + row * stride;
            if (!next || next < start) next = std::find_if(start, end, spoilt);
            if (next >= start + layout.window) continue;
            lane.best[row] = 0;
            if (lane.scores) std::fill_n(lane.scores + row * layout.classes, layout.classes, NAN);
        }
    }
};

const Kernels& checked_kernels(const EngineOptions& options) {
    require(options.stride > 0 && options.threads > 0, "the stride and threads must be positive");
    return kernels_for(options.instruction_set);
}

}  // namespace

struct Engine::State {
    State(std::unique_ptr<Method> chosen, const EngineOptions& given)
        : method(std::move(chosen)), layout(method->layout()), options(given) {
        require(layout.classes <= INT16_MAX, "there are too many classes");
    }

    void work(const Job& job, std::atomic<int64_t>& next_pass, char* memory) const {
        [[maybe_unused]] const WithoutDenormals guard;
        Lane lanes[kMaxLanes];
        for (int64_t pass = next_pass++; pass < job.passes(); pass = next_pass++) {
            for (int k = 0; k < layout.lanes; ++k) lanes[k] = job.lane(pass * layout.lanes + k);
            if (method->run(lanes, memory)) continue;
            for (int k = 0; k < layout.lanes; ++k) job.void_spoilt_windows(lanes[k]);
        }
    }

    const std::unique_ptr<const Method> method;
    const Layout layout;
    const EngineOptions options;
    std::mutex turn;
    std::vector<Buffer<char>> scratch;  // for each thread; kept from call to call
    ThreadPool pool;
};

Engine::Engine(const FilterNetwork& network, const EngineOptions& options)
    : state_(std::make_unique<State>(make_method(network, options.stride, checked_kernels(options)),
                                     options)) {}

Engine::Engine(const SnapshotNetwork& network, const EngineOptions& options)
    : state_(std::make_unique<State>(make_method(network, checked_kernels(options)), options)) {}

Engine::~Engine() = default;

const char* Engine::method() const { return state_->method->name(); }

int Engine::classes() const { return state_->layout.classes; }

int64_t Engine::window_count(int64_t sample_count) const {
    const int window = state_->layout.window;
    return sample_count < window ? 0 : (sample_count - window) / state_->options.stride + 1;
}

int Engine::tile() const {
    const Layout& layout = state_->layout;
    const int run = layout.interleaved * layout.per_lane;
    const int64_t runs = std::min<int64_t>(kTileLanes / layout.interleaved,
                                           kTileSamples / run / state_->options.stride);
    return run * std::max<int>(1, runs);
}

void Engine::run(const std::complex<float>* samples, int64_t sample_count, int16_t* best,
                 float* scores) {
    State& state = *state_;
    const Job job{state.layout,
                  state.options.stride,
                  window_count(sample_count),
                  reinterpret_cast<const Scalar*>(samples),
                  best,
                  scores};
    const size_t threads = std::min<int64_t>(state.options.threads, job.passes());
    if (threads == 0) return;

    const std::lock_guard<std::mutex> lock(state.turn);
    while (state.scratch.size() < threads)
        state.scratch.emplace_back(state.method->scratch_bytes());
    std::atomic<int64_t> next_pass{0};
    state.pool.run(threads - 1,
                   [&](size_t seat) { state.work(job, next_pass, state.scratch[seat].data()); });
}

}  // namespace gr::rfclass
