// A warmed-up step allocates no memory. This program watches malloc itself, for all libraries.
#include <atomic>

#include "core/cpu/cpu_backend.h"
#include "core/data/io/files.h"
#include "core/steps/stepper.h"
#include "tests/support/runs.h"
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

namespace {

/// Rank 0 of two, whose other rank adds nothing.
class SilentPair : public Communicator {
public:
    int rank() const override { return 0; }
    int size() const override { return 2; }
    void allReduce(std::span<float> /*values*/) override {}
    void allReduce(std::span<double> /*values*/) override {}
};

Project workload(const std::string& name) {
    return loadProject(fmt::format("{}/tests/bench/workloads/{}.espalier", ESPALIER_SOURCE, name),
                       {"data.samples=2000"});
}

size_t largestRequestWhenWarm(const Project& project, Communicator* communicator = nullptr) {
    const Dataset dataset = loadDataset(project.data);
    largestRequest = 0;
    Stepper stepper(project, dataset.forTraining(), makeCpuBackend(2), communicator);
    for (const int64_t step : {0, 1}) stepper.take(step);
    if (largestRequest.exchange(0) < 10'000) throw Error("the watch does not see tensors.");
    for (const int64_t step : {2, 3, 4}) stepper.take(step);
    return largestRequest;
}

}  // namespace

class AllocationTest : public QObject {
    Q_OBJECT
private slots:
    void aWarmStepAllocatesNothing_data() {
        QTest::addColumn<QString>("workload");
        for (const char* name :
             {"table-mlp", "fashion-mlp", "fashion-cnn", "resnet", "lstm", "transformer", "nnue"})
            QTest::newRow(name) << name;
    }

    void aWarmStepAllocatesNothing() {
        QCOMPARE(largestRequestWhenWarm(workload(QTest::currentDataTag())), 0);
    }

    void norDoesAnAugmentedStep() {
        const Scratch scratch;
        Project project = stripesProject(scratch, R"({"batch_size": 32})", 400);
        project.data.augment = {{"flip", "horizontal"}, {"shift", 0.2}, {"rotate", 10.0}};
        QCOMPARE(largestRequestWhenWarm(project), 0);
    }

    void norDoesAStepSharedAmongRanks() {
        SilentPair ranks;
        QCOMPARE(largestRequestWhenWarm(workload("fashion-cnn"), &ranks), 0);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(AllocationTest)
#include "allocation_test.moc"
