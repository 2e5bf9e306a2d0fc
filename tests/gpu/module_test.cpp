// The real module loads, and reports through the program's own error type that it has no GPU.
#include <dlfcn.h>

#include "core/runtime/gpu_module.h"
#include "tests/support/support.h"

namespace espalier::test {
class ModuleTest : public QObject {
    Q_OBJECT
private slots:
    void loadsAndSaysWhyThereIsNoGpu() {
        qputenv("CUDA_VISIBLE_DEVICES", "");
        // With no driver installed, this is the toolkit's stub.
        QVERIFY2(dlopen(ESPALIER_DRIVER, RTLD_NOW) != nullptr, dlerror());
        void* module = dlopen(ESPALIER_MODULE, RTLD_NOW);
        QVERIFY2(module != nullptr, dlerror());
        const std::unique_ptr<Gpu> gpu(
            reinterpret_cast<decltype(&espalierGpu)>(dlsym(module, "espalierGpu"))({}));
        QVERIFY_THROWS_EXCEPTION(DeviceError, gpu->open());
        VERIFY_ERROR(gpu->description(), "driver");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ModuleTest)
#include "module_test.moc"
