// A warmed-up step allocates no memory. This program watches malloc itself, for all libraries.
#include <atomic>

#include "core/cpu/cpu_backend.h"
#include "core/data/files.h"
#include "core/steps/stepper.h"
#include "tests/support/support.h"

namespace {

std::atomic<size_t> largestRequest = 0;

void note(size_t bytes) {
    size_t seen = largestRequest;
    while (seen < bytes && !largestRequest.compare_exchange_weak(seen, bytes)) {
    }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the C library's names.
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_memalign(size_t, size_t);

void* malloc(size_t bytes) noexcept {
    note(bytes);
    return __libc_malloc(bytes);
}

void* calloc(size_t count, size_t bytes) noexcept {
    note(count * bytes);
    return __libc_calloc(count, bytes);
}

void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
    note(bytes);
    return __libc_memalign(alignment, bytes);
}

int posix_memalign(void** out, size_t alignment, size_t bytes) noexcept {
    *out = aligned_alloc(alignment, bytes);
    return *out != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND(readability-identifier-naming)

namespace espalier::test {

class AllocationTest : public QObject {
    Q_OBJECT
private slots:
    void aWarmStepAllocatesNothing_data() {
        QTest::addColumn<QString>("workload");
        for (const char* name : {"table-mlp", "fashion-mlp", "fashion-cnn", "resnet", "lstm", "transformer"})
            QTest::newRow(name) << name;
    }

    void aWarmStepAllocatesNothing() {
        const Project project = loadProject(
            fmt::format("{}/tests/bench/workloads/{}.espalier", ESPALIER_SOURCE, QTest::currentDataTag()),
            {"data.samples=2000"});
        const Dataset dataset = loadDataset(project.data);
        largestRequest = 0;
        Stepper stepper(project, dataset.forTraining(), makeCpuBackend(2));
        for (const int64_t step : {0, 1}) stepper.take(step);
        QVERIFY(largestRequest.exchange(0) > 10'000);  // So the watch does see tensors.
        for (const int64_t step : {2, 3, 4}) stepper.take(step);
        const size_t largest = largestRequest;
        QCOMPARE(largest, 0);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(AllocationTest)
#include "allocation_test.moc"
