// Threads that help with one call at a time, and sleep in between.
#pragma once

#include <functional>
#include <memory>

namespace gr::rfclass {

class ThreadPool {
public:
    using Work = std::function<void(size_t seat)>;

    ThreadPool();
    ~ThreadPool();

    // Calls work(0), and work(seat) on each of up to `helpers` threads that wakes before that
    // returns. On busy cores some never do and are not waited for, so `work` must share itself out.
    void run(size_t helpers, const Work& work);

private:
    struct Team;
    void forget_team_of_parent();

    std::unique_ptr<Team> team_;
};

}  // namespace gr::rfclass
