#include "core/base/thread_pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "core/system/processor.h"

namespace espalier {

/// On cache lines of its own, since its thread watches `state_` without a break.
class alignas(128) ThreadPool::Member {
public:
    Member(int part, Denormals denormals) : part_(part), thread_([this, denormals] { serve(denormals); }) {}
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member() {
        become(State::Dismissed);
        thread_.join();
    }

    void offer(Job job) {
        job_ = job;
        become(State::Offered);
    }

    void workIfFirst() {
        State expected = State::Offered;
        if (!state_.compare_exchange_strong(expected, State::Taken)) return;
        job_.call(job_.work, part_);
        become(State::Idle);
    }

    void awaitResult() {
        await([](State state) { return state == State::Idle; });
    }

private:
    enum class State { Idle, Offered, Taken, Dismissed };

    void serve(Denormals denormals) {
        std::optional<FlushDenormals> flush;
        if (denormals == Denormals::Flush) flush.emplace();
        while (state_ != State::Dismissed) {
            workIfFirst();
            await([](State state) { return state == State::Offered || state == State::Dismissed; });
        }
    }

    void become(State state) {
        state_ = state;
        if (sleepers_ == 0) return;
        const std::scoped_lock lock(mutex_);
        changed_.notify_all();
    }

    /// Spins across the gaps within a step, gives way to whoever wants the core, and at last sleeps.
    template <class Condition>
    void await(Condition holds) {
        using namespace std::chrono;
        for (const auto start = steady_clock::now();;) {
            if (holds(state_)) return;
            const auto waited = steady_clock::now() - start;
            if (waited > 500us) break;
            if (waited > 30us) std::this_thread::yield();
        }
        std::unique_lock lock(mutex_);
        ++sleepers_;
        changed_.wait(lock, [&] { return holds(state_); });
        --sleepers_;
    }

    std::atomic<State> state_ = State::Idle;
    std::atomic<int> sleepers_ = 0;
    Job job_{};
    int part_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::thread thread_;
};

ThreadPool::ThreadPool(int threads, Denormals denormals) : size_(threads), denormals_(denormals) {}
ThreadPool::~ThreadPool() = default;

void ThreadPool::run(int parts, Job job) {
    const int others = parts - 1;
    while (std::ssize(members_) < others)
        members_.push_back(std::make_unique<Member>(static_cast<int>(members_.size()) + 1, denormals_));
    for (int other = 0; other < others; ++other) members_[other]->offer(job);
    job.call(job.work, 0);
    for (int other = 0; other < others; ++other) members_[other]->workIfFirst();
    for (int other = 0; other < others; ++other) members_[other]->awaitResult();
}

}  // namespace espalier
