// The tuned backend against the reference, on every instruction set that this machine has.
#include "core/checks/checks.h"
#include "core/cpu/cpu_backend.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/support.h"

namespace espalier::test {

using namespace checks;

class AgreementTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase_data() { listInstructionSets(); }
    void init() { useListedInstructionSet(); }

    void agreesOnAllCases() {
        for (const Case& tested : allCases()) {
            for (const auto& [threads, fuse] :
                 {std::pair{1, true}, std::pair{3, true}, std::pair{2, false}}) {
                const std::string fault = checkAgreement(tested, *makeCpuBackend(threads, {.fuse = fuse}));
                QVERIFY2(fault.empty(),
                         fmt::format("{} on {} threads: {}", tested.name, threads, fault).c_str());
            }
        }
    }

    void repeatsBitForBit() {
        for (const Case& tested : allCases()) {
            const CaseRun caseRun(tested);
            QVERIFY2(caseRun.run(*makeCpuBackend(2)) == caseRun.run(*makeCpuBackend(2)), tested.name.c_str());
        }
    }

    void functionsAgreeAtTheEdges() {
        for (int index = 0; index < kFunctionCount; ++index)
            VERIFY_SOUND(checkAtTheEdges(static_cast<Function>(index), *makeCpuBackend(1)));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(AgreementTest)
#include "agreement_test.moc"
