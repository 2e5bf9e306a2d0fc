// Sounds as whole jobs on the command line.
#include "core/base/random.h"
#include "core/data/dataset.h"
#include "core/data/new_project.h"
#include "tests/support/shell.h"
#include "tests/support/whistles.h"

namespace espalier::test {

class SoundJobsTest : public QObject {
    Q_OBJECT
private slots:
    void aLongFileIsATimelineAndNoiseIsUnfamiliar() {
        WholeJob job;
        writeWhistles(job, "set", 100);
        job.train("set --set training.epochs=6");
        QCOMPARE(job.evaluate()["accuracy"].get<double>(), 1);

        Sound minute{std::vector<float>(80'000), 8000};
        RandomSequence random(1);
        for (float& value : minute.steps) value = static_cast<float>(0.001 * random.normal());
        for (const auto& [second, rises] : {std::pair{1, true}, {4, false}, {8, true}})
            std::ranges::copy(whistleOf(rises, 500 + second).steps,
                              minute.steps.begin() + ptrdiff_t{8000} * second);
        job.write("long.wav", wavBytes(minute));

        QVERIFY(job.column("predict run long.wav", "prediction") == (Names{"rises", "falls", "rises"}));
        const Names starts = job.column("predict run long.wav", "start");
        for (size_t row = 0; const double second : {1, 4, 8})
            QCOMPARE_LT(std::abs(std::stod(starts[row++]) - second), 0.06);

        minute.steps.resize(2200);
        job.write("two/hiss.wav", wavBytes(minute));
        job.write("two/whistle.wav", wavBytes(whistleOf(true, 600)));
        QVERIFY(job.column("predict run two", "unfamiliar") == (Names{"1", "0"}));
    }

    void badFilesAreNamedAndLeftOut() {
        const WholeJob job;
        writeWhistles(job, "set", 30);
        job.write("set/rises/cut.wav", wavBytes(whistleOf(true, 40)).substr(0, 2000));
        job.write("set/rises/empty.wav", "");
        job.write("set/rises/quiet.wav", wavBytes({std::vector<float>(2000), 8000}));
        job.write("set/rises/._hidden.wav", "litter");
        const Outcome outcome = job.must("new set -o q.espalier");
        VERIFY_SOUND(lacks(outcome.error, {"cut short: \"rises/cut.wav\"", "MP3 file: \"rises/empty.wav\"",
                                           "silent: \"rises/quiet.wav\""}));
        QVERIFY(outcome.error.find("hidden") == std::string::npos);
        QCOMPARE(job.must("check q.espalier --json").json()["data"]["left_out"].get<int>(), 3);
    }

    void aSpeakerStaysOnOneSide_data() {
        QTest::addColumn<QString>("data");
        QTest::newRow("names") << "audio";
        QTest::newRow("table") << "list.csv";
    }

    void aSpeakerStaysOnOneSide() {
        QFETCH(QString, data);
        const Scratch scratch;
        std::string table = "speaker;file;label\n";
        for (int index = 0; index < 60; ++index) {
            const std::string label = index % 2 == 1 ? "up" : "down",
                              name = fmt::format("{}_speaker{}_{}.wav", label, index / 6, index);
            scratch.write("audio/" + name, wavBytes(whistleOf(index % 2 == 1, index)));
            table += fmt::format("s{};{};{}\n", index / 6, name, label);
        }
        scratch.write("list.csv", table);
        const Dataset dataset = loadDataset(dataAt(scratch / data.toStdString()));
        QVERIFY(dataset.binding.schema.target.classes == (Names{"down", "up"}));
        const auto speakersOf = [&](const Rows& rows) {
            std::set<QString> speakers;
            for (const int32_t row : rows)
                speakers.insert(
                    QString::fromStdString(std::string(dataset.samples.ids.front()[row])).section('_', 1, 1));
            return speakers.size();
        };
        const Split& split = dataset.binding.split;
        QVERIFY(!split.validation.empty());
        QCOMPARE(speakersOf(split.training) + speakersOf(split.validation) + speakersOf(split.test), 10U);
    }

    void aVolumeIsLearnedAsANumber() {
        WholeJob job;
        std::string table = "file,volume\n";
        for (int index = 0; index < 100; ++index) {
            const Sound sound = whistleOf(true, index);
            job.write(fmt::format("{}.wav", index), wavBytes(sound));
            table += fmt::format("{}.wav,{:.4f}\n", index, std::ranges::max(sound.steps));
        }
        job.write("list.csv", table);
        job.train("list.csv --template keyword_spotter --set training.epochs=20");
        QCOMPARE_GT(job.evaluate()["r2"].get<double>(), 0.8);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SoundJobsTest)
#include "sound_jobs_test.moc"
