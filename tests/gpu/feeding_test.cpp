// How batches reach the device: kept there or streamed, as they are stored, and augmented there.
#include "core/base/random.h"
#include "core/checks/checks.h"
#include "core/checks/training_checks.h"
#include "core/graph/ops.h"
#include "core/model/device.h"
#include "tests/gpu/workloads.h"

namespace espalier::test {
namespace {

using namespace checks;

using Changes = decltype(DataSpec::augment);

constexpr int32_t kPictures = 20;
constexpr int64_t kPictureWidth = int64_t{3} * 9 * 14;

Samples picturesOf(DType type) {
    const auto level = [](int64_t offset) { return static_cast<uint16_t>(mix(1, offset)); };
    Field field{"x", kPictureWidth};
    if (type == DType::Level16) {
        field.values = Field::Levels([=](int32_t row, std::span<uint16_t> out) {
            for (int64_t index = 0; index < kPictureWidth; ++index)
                out[index] = level(row * kPictureWidth + index);
        });
    } else {
        std::vector<uint8_t> bytes(kPictures * kPictureWidth);
        for (int64_t index = 0; index < std::ssize(bytes); ++index)
            bytes[index] = static_cast<uint8_t>(level(index));
        field.values = std::make_shared<const std::vector<uint8_t>>(bytes);
        if (type == DType::Float32) field.values = Field::Reals(bytes.begin(), bytes.end());
    }
    return {kPictures, {field}};
}

Array augmentedBatch(const Samples& samples, const Changes& settings, Backend& backend) {
    const Augmentation augmentation({.augment = settings}, {"x", {3, 9, 14}});
    Program program;
    program.outputs["y"] = input(*program.graph, "x", {kBatch, 3, 9, 14}) + 0.5;
    const Rows rows{17, 3, 3, 19, 0, 8};
    const auto executable = backend.compile(program, std::ssize(rows));
    augmentation.offer(samples, backend);
    gather(samples, rows, backend, *executable);
    augmentation.apply({}, {}, backend, *executable, 5, 2);
    executable->run();
    return executable->output("y");
}

}  // namespace

class FeedingTest : public QObject {
    Q_OBJECT
private slots:
    void theDeviceAugmentsAsTheCpuDoes() {
        const Changes all{
            {"flip", "both"}, {"shift", 0.3}, {"rotate", 40.0}, {"brightness", 0.5}, {"cut_out", 0.4}};
        for (const DType type : {DType::Level8, DType::Level16, DType::Float32}) {
            const Samples samples = picturesOf(type);
            for (const Changes& settings : {all, Changes{{"flip", "both"}, {"shift", 0.3}}, Changes()}) {
                const Array expected = augmentedBatch(samples, settings, *Device{DeviceType::Cpu}.open());
                for (const size_t freeBytes : {size_t{0}, size_t{1} << 30}) {
                    HostGpu gpu;
                    gpu.freeBytes = freeBytes;
                    for (int order = 0; order < 2; ++order)
                        VERIFY_SOUND(compare(augmentedBatch(samples, settings, *gpu.open()), expected, 1e-6));
                    const size_t stored = size_t{2} * 6 * kPictureWidth * traitsOf(type).bytes;
                    QCOMPARE_LT(gpu.counts.bytesTransferred, (freeBytes == 0 ? stored : 0) + 3000);
                }
            }
        }
    }

    void keptAndStreamedDataGiveTheSameBits() {
        const Scratch scratch;
        Project project = smallProjects(Precision::F32).at("convolutional");
        project.data = {.kind = "images", .path = writeStripes(scratch), .augment = {{"shift", 0.2}}};
        const Dataset dataset = loadDataset(project.data);
        HostGpu roomy, cramped;
        cramped.freeBytes = 1000;
        const Snapshot kept = afterSteps(project, dataset, roomy, 9);
        for (int manner = 0; manner < 2; ++manner) QVERIFY(afterSteps(project, dataset, cramped, 9) == kept);
        QCOMPARE_GT(cramped.counts.bytesTransferred / 2, roomy.counts.bytesTransferred + size_t{8} * 12 * 64);
    }

    void validationIsNotAugmented() {
        const Scratch scratch;
        Project project = smallProjects(Precision::F32).at("convolutional");
        project.data = {.kind = "images", .path = writeStripes(scratch), .augment = {{"cut_out", 0.9}}};
        const Dataset dataset = loadDataset(project.data);
        const HostGpu gpu;
        Stepper onGpu(project, dataset.forTraining(), gpu.open());
        Stepper onCpu(project, dataset.forTraining(), Device{DeviceType::Cpu}.open());
        for (Stepper* stepper : {&onGpu, &onCpu}) stepper->take(0);
        QCOMPARE_LT(std::abs(onGpu.validate().loss - onCpu.validate().loss), 1e-5);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(FeedingTest)
#include "feeding_test.moc"
