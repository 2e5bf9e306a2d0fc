#include "core/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>

#include "core/base/cores.h"
#include "core/base/thread_pool.h"

namespace espalier {
namespace {

std::atomic<int> wantedThreads = 0;
/// Work within work stays on its thread, since all cores are busy already.
thread_local bool isWorking = false;

/// Each calling thread keeps one, so that a short job need not start threads.
ThreadPool& poolOfThisThread() {
    thread_local std::unique_ptr<ThreadPool> pool;
    const int threads = wantedThreads > 0 ? wantedThreads.load() : availableCores();
    if (!pool || pool->size() != threads)
        pool = std::make_unique<ThreadPool>(threads, ThreadPool::Denormals::Keep);
    return *pool;
}

}  // namespace

void setLoadingThreads(int threads) { wantedThreads = threads; }

void forEachInParallel(int64_t count, const std::function<void(int64_t)>& work) {
    std::vector<std::exception_ptr> failures(count);
    std::atomic<int64_t> next = 0;
    const auto serve = [&](int /*part*/) {
        const bool wasWorking = std::exchange(isWorking, true);
        for (int64_t index = next++; index < count; index = next++) {
            try {
                work(index);
            } catch (...) {
                failures[index] = std::current_exception();
            }
        }
        isWorking = wasWorking;
    };
    if (isWorking || count < 2) {
        serve(0);
    } else {
        ThreadPool& pool = poolOfThisThread();
        pool.run(static_cast<int>(std::min<int64_t>(pool.size(), count)), serve);
    }
    for (const std::exception_ptr& failure : failures) {
        if (failure) std::rethrow_exception(failure);
    }
}

}  // namespace espalier
