// cuDNN checks a description of a convolution without a GPU: its attributes, their types and its sizes.
#include "core/checks/checks.h"
#include "core/runtime/compiler.h"
#include "gpu/cudnn/operation.h"
#include "tests/support/support.h"

namespace espalier::test {

class CudnnTest : public QObject {
    Q_OBJECT
private slots:
    void cudnnAcceptsEachConvolution() {
        if (gpu::cudnnApi() == nullptr) QSKIP("cuDNN is not installed");
        int count = 0;
        for (const checks::Case& tested : checks::productCases()) {
            const Plan plan =
                compile(checks::CaseRun(tested).program, tested.batch, CompileOptions::forGpu());
            for (const Kernel& kernel : plan.kernels) {
                if (!std::holds_alternative<op::Conv>(kernel.op)) continue;
                for (const Precision precision : kPrecisions) {
                    gpu::Convolution convolution(kernel, precision);
                    QCOMPARE(convolution.name() + errorOf([&] { gpu::operationOf(convolution); }),
                             convolution.name() + "no error");
                    ++convolution.output[2];
                    VERIFY_ERROR(gpu::operationOf(convolution), "cuDNN failed");
                }
                ++count;
            }
        }
        QCOMPARE_GT(count, 20);
        alignas(16) std::array<float, 16> memory{};
        QVERIFY(gpu::variantPackOf({&memory[0], &memory[4], &memory[8]}, &memory[12]).get() != nullptr);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(CudnnTest)
#include "cudnn_test.moc"
