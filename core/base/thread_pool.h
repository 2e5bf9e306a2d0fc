// The threads that share a job. A part that its thread has not begun is done by the caller,
// so a core that is busy elsewhere holds nobody up, as it would at a barrier.
#pragma once

#include <memory>
#include <vector>

namespace espalier {

class ThreadPool {
public:
    enum class Denormals { Keep, Flush };

    /// The caller is one of the `threads`. The others start when they are first needed.
    ThreadPool(int threads, Denormals denormals);
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    int size() const { return size_; }

    /// Calls `work(part)` once for each of at most size() parts. It must not throw.
    template <class Work>
    void run(int parts, const Work& work) {
        run(parts, {&work, [](const void* bound, int part) { (*static_cast<const Work*>(bound))(part); }});
    }

private:
    struct Job {
        const void* work;
        void (*call)(const void* work, int part);
    };
    class Member;

    void run(int parts, Job job);

    int size_;
    Denormals denormals_;
    std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace espalier
