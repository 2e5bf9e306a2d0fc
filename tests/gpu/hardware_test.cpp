// The device checks on a real GPU. Where there is none, each is skipped by name.
#include "core/checks/device_checks.h"
#include "core/runtime/gpu_module.h"
#include "tests/support/support.h"

namespace espalier::test {
class HardwareTest : public QObject {
    Q_OBJECT
private slots:
    void passesTheDeviceChecks_data() {
        QTest::addColumn<int>("index");
        int index = 0;
        for (const checks::DeviceCheck& check : checks::deviceChecks())
            QTest::newRow(check.name.c_str()) << index++;
    }

    void passesTheDeviceChecks() {
        QFETCH(int, index);
        const std::string whyNot = errorOf([] { installedGpu().description(); });
        if (whyNot != "no error") QSKIP(("no GPU: " + whyNot).c_str());
        const checks::Outcome outcome =
            checks::deviceChecks()[index].run([] { return installedGpu().open(); });
        if (!outcome.skipped.empty()) QSKIP(outcome.skipped.c_str());
        QVERIFY2(outcome.faults.empty(), outcome.text().c_str());
    }
};

}  // namespace espalier::test

ESPALIER_TEST(HardwareTest)
#include "hardware_test.moc"
