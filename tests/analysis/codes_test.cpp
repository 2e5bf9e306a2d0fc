// An autoencoder's codes, judged by the whole network's own output.
#include "core/analysis/codes.h"

#include "core/analysis/outcomes.h"
#include "core/data/new_project.h"
#include "core/train/checkpoint.h"
#include "tests/support/runs.h"

namespace espalier::test {

class CodesTest : public QObject {
    Q_OBJECT
private slots:
    void decodingASamplesCodeGivesWhatTheNetworkRebuilds() {
        for (const std::string name : {"autoencoder", "variational_autoencoder", "mlp"}) {
            const Scratch scratch;
            const DataSpec spec = dataAt(writeStripes(scratch), name);
            const Dataset dataset = loadDataset(spec);
            train(suggestProject(spec, dataset, name), scratch / "run", 5);
            const Model model = loadCheckpoint(scratch / "run/last.h5").model;
            const std::optional<Codec> codec = Codec::of(model);
            QCOMPARE(codec.has_value(), name != "mlp");
            if (!codec) continue;
            QCOMPARE(codec->width(), 32);
            QCOMPARE(codec->isVariational(), name != "autoencoder");
            const std::vector<float> decoded = codec->decode(codec->encode(dataset.samples, {3, 4})).values;
            const std::vector<float> rebuilt = reconstruct(model, dataset.samples, {3, 4}, {}).made;
            QVERIFY(std::ranges::equal(decoded, rebuilt,
                                       [](float a, float b) { return std::abs(a - b) < 1e-4; }));
        }
    }

    void codesThatLieInAPlaneLoseNothingInIt() {
        Array codes{{30, 3}, {}};
        for (int row = 0; row < 30; ++row) {
            const auto a = static_cast<float>(row), b = static_cast<float>(row * row % 7);
            codes.values.insert(codes.values.end(), {a + b, a - b, 2 * a + 5});
        }
        const CodePlane plane(codes);
        QCOMPARE_GT(plane.share(), 0.9999);
        const std::span code = std::span(codes.values).subspan(12, 3);
        const auto [across, up] = plane.project(code);
        QVERIFY(std::ranges::equal(plane.codeAt(across, up), code,
                                   [](float a, float b) { return std::abs(a - b) < 1e-3; }));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(CodesTest)
#include "codes_test.moc"
