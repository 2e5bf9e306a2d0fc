// How many threads are used, and that sharing work among them loses none of it.
#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "core/base/cores.h"
#include "core/base/parallel.h"
#include "core/base/thread_pool.h"
#include "core/cpu/cpu_backend.h"
#include "core/system/control_groups.h"
#include "tests/support/support.h"

namespace espalier::test {

class ThreadsTest : public QObject {
    Q_OBJECT
private slots:
    void eachPartRunsOnceWithMoreThreadsThanCoresAndAfterASleep() {
        ThreadPool threadPool(2 * availableCores() + 1, ThreadPool::Denormals::Keep);
        std::vector<int> runs(threadPool.size());
        std::vector<int> expected(threadPool.size());
        for (int round = 0; round < 20'000; ++round) {
            const int parts = 1 + round % threadPool.size();
            threadPool.run(parts, [&](int part) { ++runs[part]; });
            for (int part = 0; part < parts; ++part) ++expected[part];
            if (round % 1000 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
        QCOMPARE(runs, expected);
    }

    void anErrorInLentThreadsReachesTheCallerOnce() {
        const auto backend = makeCpuBackend(3);
        const auto failAtTheEnd = [](int64_t, int64_t end) {
            if (end == 30) throw Error("the cache cannot be read.");
        };
        VERIFY_ERROR(backend->parallelFor(30, 1'000'000, failAtTheEnd), "cache");
        std::atomic<int64_t> done = 0;
        backend->parallelFor(30, 1'000'000, [&](int64_t begin, int64_t end) { done += end - begin; });
        QCOMPARE(done.load(), 30);
    }

    void theTightestQuotaAboveTheProcessCounts() {
        const Scratch scratch;
        const auto write = [&](const std::string& name, const std::string& text) {
            std::filesystem::create_directories((scratch / name).parent_path());
            scratch.write(name, text);
        };
        write("proc/self/cgroup", "0::/jobs/mine\n");
        write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
        QCOMPARE(processorQuota(scratch / ""), std::nullopt);
        write("sys/fs/cgroup/jobs/cpu.max", "350000 100000\n");
        write("sys/fs/cgroup/cpu.max", "800000 100000\n");
        QCOMPARE(processorQuota(scratch / ""), 3.5);

        write("proc/self/cgroup", "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n0::/\n");
        write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
        write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
        QCOMPARE(processorQuota(scratch / ""), 2.0);
    }

    void theTightestMemoryLimitAboveTheProcessCounts() {
        const Scratch scratch;
        const auto write = [&](const std::string& name, const std::string& text) {
            std::filesystem::create_directories((scratch / name).parent_path());
            scratch.write(name, text);
        };
        write("proc/self/cgroup", "0::/job/step\n");
        write("sys/fs/cgroup/job/step/memory.max", "max\n");
        QCOMPARE(memoryLimit(scratch / ""), std::nullopt);
        write("sys/fs/cgroup/job/memory.max", "8000000000\n");
        QCOMPARE(memoryLimit(scratch / ""), 8e9);

        write("proc/self/cgroup", "5:memory:/docker/a\n");
        write("sys/fs/cgroup/memory/docker/a/memory.limit_in_bytes", "9223372036854771712\n");
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "500000000\n");
        QCOMPARE(memoryLimit(scratch / ""), 5e8);
    }

    void eachOfAJobsCoresIsDealtOnce() {
        using Threads = std::vector<int>;
        QCOMPARE(dealCores({0xF0, 0xF0}, 64), Threads({2, 2}));
        QCOMPARE(dealCores({0xFF, 0xFF, 0xFF}, 64), Threads({3, 3, 2}));
        QCOMPARE(dealCores({0x0F, 0xF0, 0x0F}, 64), Threads({2, 4, 2}));
        QCOMPARE(dealCores({0x0F, 0xF0}, 4), Threads({2, 2}));
        QCOMPARE(dealCores({0x1, 0x1}, 64), Threads({1, 1}));
    }

    void loadingKeepsToItsThreads() {
        std::mutex mutex;
        std::set<std::thread::id> seen;
        setLoadingThreads(1);
        forEachInParallel(20, [&](int64_t) {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            const std::scoped_lock lock(mutex);
            seen.insert(std::this_thread::get_id());
        });
        setLoadingThreads(0);
        QCOMPARE(seen.size(), 1U);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ThreadsTest)
#include "threads_test.moc"
