// Every primitive and layer against finite differences, in double precision.
#include <set>

#include "core/checks/checks.h"
#include "core/graph/ops.h"
#include "core/layers/catalogue.h"
#include "tests/support/support.h"

namespace espalier::test {

using namespace checks;

class GradientTest : public QObject {
    Q_OBJECT
private slots:
    void matchesFiniteDifferences() {
        for (const Case& tested : allCases()) {
            const std::string fault = tested.large || !tested.differentiable ? "" : checkGradients(tested);
            QVERIFY2(fault.empty(), (tested.name + ": " + fault).c_str());
        }
    }

    void aWrongGradientIsCaught() {
        const Case wrong{"x times a detached x", [] {
                             Subject subject;
                             const Tensor x = input(*subject.program.graph, "x", {kBatch, 2});
                             subject.result = x * detach(x);
                             return subject;
                         }};
        VERIFY_SOUND(lacks(checkGradients(wrong), {"gradient of x"}));
    }

    void everyLayerHasACase() {
        const std::vector<Case> cases = allCases();
        for (const LayerDefinition& layer : layerCatalogue()) {
            QVERIFY2(std::ranges::count(cases, layer.type, &Case::layerType) > 0, layer.type.c_str());
        }
    }

    void everyOperationHasACase() {
        std::set<size_t> seen;
        for (const Case& tested : allCases()) {
            if (tested.large) continue;
            const CaseRun caseRun(tested);
            for (NodeId id = 0; id < caseRun.program.graph->size(); ++id)
                seen.insert((*caseRun.program.graph)[id].op.index());
        }
        QCOMPARE(seen.size(), std::variant_size_v<Op>);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(GradientTest)
#include "gradient_test.moc"
