// Sounds as whole jobs on the command line.
#include "core/base/random.h"
#include "core/data/dataset.h"
#include "core/data/new_project.h"
#include "core/data/sounds/sound_source.h"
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

    void anAnomalyModelHearsAllOfALongFile() {
        const auto humOf = [](int seed, size_t steps) {
            Sound hum{std::vector<float>(steps), 8000};
            RandomSequence random(seed);
            for (double phase = seed; float& value : hum.steps)
                value = static_cast<float>(0.1 * std::sin(phase += 0.2) + 0.01 * random.normal());
            return hum;
        };
        WholeJob job;
        for (int index = 0; index < 60; ++index)
            job.write(fmt::format("set/{}.wav", index), wavBytes(humOf(index, 4000)));
        job.train("set --task anomaly");
        Sound day = humOf(99, 16'000);
        std::fill_n(day.steps.begin() + 2000, 400, 0.9F);
        std::fill(day.steps.begin() + 12'000, day.steps.end(), 0.F);
        job.write("later/faulty/day.wav", wavBytes(day));
        QVERIFY(job.column("predict run later", "prediction") ==
                (Names{"anomaly", "normal", "normal", "anomaly"}));
        VERIFY_SOUND(job.refuses("evaluate run later", {"longer than the model takes"}));
    }

    void aTableMayNamePartsOfAFile() {
        const Scratch scratch;
        Sound all{{}, 8000};
        std::string table = "file,start,end,label\n";
        for (int index = 0; index < 20; ++index) {
            std::ranges::copy(whistleOf(index % 2 == 1, index).steps, std::back_inserter(all.steps));
            all.steps.resize(size_t{4000} * (index + 1));
            table += fmt::format("all.wav,{},{},c{}\n", index * 0.5, index * 0.5 + 0.25, index % 2);
        }
        scratch.write("all.wav", wavBytes(all));
        const Dataset dataset = loadDataset(dataAt(scratch.write("parts.csv", table)));
        const Sound seventh = soundOf(dataset.samples, dataset.binding.schema.inputs.front(), 7);
        QCOMPARE(seventh.steps.size(), 2000U);
        QCOMPARE_LT(std::abs(seventh.steps[1000] - whistleOf(true, 7).steps[1000]), 1e-4);
    }

    void badFilesAreNamedAndLeftOut() {
        const WholeJob job;
        writeWhistles(job, "set", 30);
        job.write("set/rises/cut.wav", wavBytes(whistleOf(true, 40)).substr(0, 2000));
        job.write("set/rises/empty.wav", "");
        job.write("set/rises/phone.m4a", "ftypM4A");
        job.write("set/rises/quiet.wav", wavBytes({std::vector<float>(2000), 8000}));
        job.write("set/rises/._hidden.wav", "litter");
        const CommandResult outcome = job.must("new set -o q.espalier");
        VERIFY_SOUND(lacks(outcome.error, {"cut short: \"rises/cut.wav\"",
                                           "MP3 file: \"rises/empty.wav\" and \"rises/phone.m4a\"",
                                           "silent: \"rises/quiet.wav\""}));
        QVERIFY(outcome.error.find("hidden") == std::string::npos);
        QCOMPARE(job.must("check q.espalier --json").json()["data"]["left_out"].get<int>(), 4);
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
                              name = fmt::format("speaker{}/{}{}.wav", index / 6, label, index);
            scratch.write("audio/" + name, wavBytes(whistleOf(index % 2 == 1, index)));
            table += fmt::format("s{};{};{}\n", index / 6, name, label);
        }
        scratch.write("list.csv", table);
        const Dataset dataset = loadDataset(dataAt(scratch / data.toStdString()));
        QVERIFY(dataset.binding.schema.target.classes == (Names{"down", "up"}));
        const auto speakersOf = [&](const Rows& rows) {
            std::set<QString> speakers;
            for (const int32_t row : rows)
                speakers.insert(QString::fromStdString(std::string(dataset.samples.ids.front()[row]))
                                    .section('/', -2, -2));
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
