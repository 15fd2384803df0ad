#include "thread_pool.h"

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace gr::rfclass {

struct ThreadPool::Team {
    ~Team() {
        {
            const std::lock_guard<std::mutex> lock(mutex);
            dismissed = true;
        }
        called.notify_all();
        for (std::thread& thread : threads) thread.join();
    }

    void grow_to(size_t count) {
        try {
            while (threads.size() < count) threads.emplace_back(&Team::serve, this);
        } catch (const std::system_error&) {
            // The system allows no more threads; those that there are will do all the work.
        }
    }

    void serve() {
        std::unique_lock<std::mutex> lock(mutex);
        while (true) {
            called.wait(lock, [this] { return dismissed || free_seats > 0; });
            if (dismissed) return;
            const size_t seat = free_seats--;
            ++working;
            lock.unlock();
            (*work)(seat);
            lock.lock();
            if (--working == 0) finished.notify_one();
        }
    }

    const pid_t process = getpid();
    std::vector<std::thread> threads;
    std::mutex mutex;
    std::condition_variable called, finished;
    const Work* work = nullptr;
    size_t free_seats = 0, working = 0;
    bool dismissed = false;
};

ThreadPool::ThreadPool() = default;

ThreadPool::~ThreadPool() { forget_team_of_parent(); }

// After fork() the threads are gone, and waking or joining them would hang.
void ThreadPool::forget_team_of_parent() {
    if (team_ && team_->process != getpid()) static_cast<void>(team_.release());
}

void ThreadPool::run(size_t helpers, const Work& work) {
    if (helpers == 0) return work(0);
    forget_team_of_parent();
    if (!team_) team_ = std::make_unique<Team>();
    Team& team = *team_;
    team.grow_to(helpers);

    std::unique_lock<std::mutex> lock(team.mutex);
    team.work = &work;
    team.free_seats = helpers;
    lock.unlock();
    for (size_t helper = 0; helper < helpers; ++helper) team.called.notify_one();
    work(0);
    lock.lock();
    team.free_seats = 0;
    team.finished.wait(lock, [&] { return team.working == 0; });
}

}  // namespace gr::rfclass
