// What is stored stays whole: on a full disk, after damage or a kill, and when it is moved.
#include <QTest>
#include <csignal>

#include <sys/resource.h>

#include "core/base/random.h"
#include "core/data/io/files.h"
#include "core/train/folder_lock.h"
#include "core/train/run_folder.h"
#include "tests/support/shell.h"

namespace espalier::test {
namespace {

namespace fs = std::filesystem;
using Files = std::map<Path, std::string>;

Files filesIn(const Scratch& folder) {
    Files files;
    for (const auto& entry : fs::recursive_directory_iterator(folder / "")) {
        if (entry.is_regular_file()) files[entry.path()] = bytesOf(entry.path());
    }
    return files;
}

void restore(const Scratch& folder, const Files& files) {
    for (const auto& entry : std::vector(fs::directory_iterator(folder / ""), {})) fs::remove_all(entry);
    for (const auto& [path, bytes] : files) {
        makeFolder(path.parent_path());
        folder.write(path.lexically_relative(folder / ""), bytes);
    }
}

CommandResult runOnFailingDisk(const Shell& shell, const QString& command, const std::string& plan) {
    qputenv("LD_PRELOAD", (QCoreApplication::applicationDirPath() + "/libfailing_disk.so").toUtf8());
    qputenv("FAILING_DISK", plan.c_str());
    CommandResult outcome = shell.run(command);
    qunsetenv("LD_PRELOAD");
    qunsetenv("FAILING_DISK");
    return outcome;
}

/// Says what is amiss. A command that saves several times may have got further, but then all of it still
/// opens.
std::string damageAfterFailure(const Files& before, const Files& after, bool savesOften) {
    for (const auto& [path, bytes] : before) {
        if (!after.contains(path) || (!savesOften && after.at(path) != bytes))
            return path.string() + " has changed";
    }
    for (const auto& [path, bytes] : after) {
        if (before.contains(path) && before.at(path) == bytes) continue;
        if (!savesOften || path.filename().native().starts_with('.') || bytes.empty())
            return path.string() + " is left behind";
        if (path.extension() == ".h5") loadCheckpoint(path);
        if (path.extension() == ".espalier") loadProject(path);
        if (path.extension() == ".json") parseJson(bytes);
        if (path.extension() == ".csv" && !bytes.ends_with('\n')) return path.string() + " is cut";
    }
    return {};
}

}  // namespace

class StoredWorkTest : public QObject {
    Q_OBJECT
private slots:
    void aFailingDiskLosesNothing_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<int>("units");
        for (const int units : {2, 300}) {
            for (const char* command :
                 {"new plants.csv -o p.espalier --force --target height",
                  "predict run plants.csv -o old.csv --force", "export run -o old.onnx --force",
                  "export run -o old.py --force", "export run -o old.c --force",
                  "export run -o old.h5 --force", "export run -o old.html --force",
                  "pack p.espalier run -o old.zip --force", "threshold run 0.3",
                  "import run.safetensors -o imported", "train p.espalier -o more --set training.epochs=1",
                  "resume run --epochs 3",
                  "sweep p.espalier -o sweep --threads 1 --set sweep.repeats=2 --set training.epochs=1"}) {
                if (units == 2 ||
                    QStringList{"export", "resume", "pack"}.contains(QString(command).section(' ', 0, 0)))
                    QTest::addRow("%s, %d units", command, units) << command << units;
            }
        }
    }

    void aFailingDiskLosesNothing() {
        QFETCH(QString, command);
        QFETCH(int, units);
        const Shell shell;
        shell.write("plants.csv", replaced(plantsCsv(), "fern", "iris"));
        QCOMPARE(shell.run("new plants.csv -o p.espalier --force").status, 0);
        QCOMPARE(shell
                     .run(QString("train p.espalier -o run --set training.epochs=2 --set "
                                  "network.dense1.units=%1 --set network.dense2.units=%1")
                              .arg(units))
                     .status,
                 0);
        shell.run("export run -o run.safetensors");
        for (const std::string ending : {"csv", "onnx", "py", "safetensors", "c", "h", "h5", "html", "zip"})
            shell.write("old." + ending, "the old file");
        const Files before = filesIn(shell);
        const bool savesOften = QStringList{"train", "resume", "sweep"}.contains(command.section(' ', 0, 0));
        for (const char* kind : {"write", "sync", "rename"}) {
            // A zip is written in hundreds of pieces.
            for (int call = 0;; call += command.startsWith("pack") && call >= 8 ? 1 + call / 2 : 1) {
                restore(shell, before);
                const CommandResult outcome =
                    runOnFailingDisk(shell, command, fmt::format("{}:{}", kind, call));
                if (outcome.status == 0 && call > 0) break;
                QCOMPARE(outcome.status, 1);
                VERIFY_SOUND(lacks(outcome.error, {"cannot be written", "No space left on device"}));
                VERIFY_SOUND(damageAfterFailure(before, filesIn(shell), savesOften));
            }
        }
    }

    void aLimitOnFileSizeIsAnErrorToo() {
        const Scratch scratch;
        const Path file = scratch.write("kept.txt", "old");
        std::signal(SIGXFSZ, SIG_IGN);
        rlimit usual{};
        getrlimit(RLIMIT_FSIZE, &usual);
        const rlimit small{512, usual.rlim_max};
        setrlimit(RLIMIT_FSIZE, &small);
        const std::string error = errorOf([&] { writeFile(file, std::string(600, 'x')); });
        setrlimit(RLIMIT_FSIZE, &usual);
        VERIFY_SOUND(lacks(error, {"kept.txt", "File too large"}));
        QCOMPARE(filesIn(scratch), (Files{{file, "old"}}));
    }

    void aWriteKeepsLinksAndPermissionsAndClearsLeftovers() {
        const Scratch scratch;
        const Path file = scratch.write("private.txt", "old");
        fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
        fs::create_symlink("private.txt", scratch / "link.txt");
        const Path leftover = PendingFile(file).sibling(".new");
        scratch.write(leftover.filename(), "what a kill left");
        writeFile(scratch / "link.txt", "new");
        QCOMPARE(bytesOf(file), "new");
        QVERIFY(fs::is_symlink(scratch / "link.txt") && !fs::exists(leftover));
        QCOMPARE(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    }

    void noFlippedBitChangesAnAnswer() {
        const Shell shell;
        shell.run("train p.espalier -o run --set training.epochs=2 --set network.dense1.units=4 --set "
                  "network.dense2.units=4");
        const std::string sound = bytesOf(shell / "run/best.h5");
        const std::string expected = checkpointBytes(loadCheckpoint(shell / "run/best.h5"), {});
        RandomSequence random(1);
        int refused = 0;
        for (int flip = 0; flip < 2000; ++flip) {
            std::string bytes = sound;
            // First each bit of the checksum's own line, and then any.
            const int64_t bit = flip < 600 ? flip : random.below(8 * std::ssize(bytes));
            bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
            try {
                QCOMPARE(checkpointBytes(loadCheckpoint(shell.write("flipped.h5", bytes)), {}), expected);
            } catch (const Error&) {
                ++refused;
            }
        }
        QCOMPARE_GT(refused, 1800);
    }

    void theLastCheckpointServesWithoutTheBest() {
        for (const bool missing : {true, false}) {
            const Shell shell;
            shell.run("train p.espalier -o run --set training.epochs=2");
            const std::string last = shell.run("predict run plants.csv --checkpoint last").out;
            shell.write("run/best.h5", bytesOf(shell / "run/best.h5").substr(0, 5000));
            if (missing) fs::remove(shell / "run/best.h5");
            VERIFY_SOUND(
                shell.refuses("predict run plants.csv", {"best.h5", missing ? "missing" : "damaged"}));
            QCOMPARE(shell.run("predict run plants.csv --checkpoint last").out, last);
            VERIFY_SOUND(lacks(shell.run("resume run").error, {"best.h5 was missing or damaged"}));
            QCOMPARE(shell.run("predict run plants.csv").out, last);
        }
    }

    void aLockDiesWithItsProgram() {
        const Shell shell;
        shell.run("train p.espalier -o run --set training.epochs=1");
        shell.write("run/.lock", "1\nespalier-cli\nanother-host\n");
        QVERIFY(!isLocked(shell / "run"));
        QCOMPARE(shell.run("resume run --epochs 2").status, 0);
        const LockedFile held = lockFolder(shell / "run");
        QVERIFY(isLocked(shell / "run"));
        VERIFY_SOUND(shell.refuses("resume run --epochs 3", {"another program"}));
    }

    void withoutLocksARunTrainsAndASecondIsTurnedAway() {
        const Shell shell;
        QCOMPARE(runOnFailingDisk(shell, "train p.espalier -o run --set training.epochs=1", "lock:0").status,
                 0);
        QCOMPARE(runOnFailingDisk(shell, "resume run --epochs 2", "lock:0").status, 0);
        shell.write("run/.lock", "");
        VERIFY_SOUND(
            lacks(runOnFailingDisk(shell, "resume run --epochs 3", "lock:0").error, {"no locks", ".lock"}));
    }

    void aSweepFindsDataThatMovedWithIt() {
        const Shell shell;
        makeFolder(shell / "here");
        fs::rename(shell / "plants.csv", shell / "here/plants.csv");
        shell.run("new here/plants.csv -o here/p.espalier --set training.epochs=2 --set sweep.repeats=2");
        const Json first = shell.run("sweep here/p.espalier -o here/p-runs/sweep-1 --json").json();
        fs::rename(shell / "here", shell / "there");
        QCOMPARE(shell.run("sweep there/p-runs/sweep-1/sweep.espalier -o there/p-runs/sweep-1 --json")
                     .json()["trials"],
                 first["trials"]);
        QCOMPARE(
            shell.run("train there/p-runs/sweep-1/trial-1/fold-1-repeat-1/project.espalier -o again").status,
            0);
    }

    void aForksProjectRepeatsIt() {
        const Shell shell;
        shell.run("train p.espalier -o parent --set training.epochs=3");
        shell.run("train p.espalier -o fork --from parent --set training.epochs=1 --set "
                  "network.dense1.frozen=true");
        fs::remove_all(shell / "parent");
        QCOMPARE(shell.run("train fork/project.espalier -o again").status, 0);
        QVERIFY(loadCheckpoint(shell / "again/last.h5").model.weights ==
                loadCheckpoint(shell / "fork/last.h5").model.weights);
        VERIFY_SOUND(lacks(shell.run("check p.espalier --set network.dense1.frozen=true").error,
                           {"dense1", "stays random"}));
        VERIFY_SOUND(shell.refuses("train fork/project.espalier -o wider --set network.dense1.units=5",
                                   {"dense1", "would stay random"}));
    }

    void aPathNeedNotBeUnicode() {
        const Scratch scratch;
        const Project project{.data = {.kind = "table",
                                       .path = scratch / "caf\xe9 100%.csv",
                                       .testPath = scratch / "file:%41.csv"}};
        saveProject(project, scratch / "p.espalier");
        QVERIFY(loadProject(scratch / "p.espalier").data == project.data);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(StoredWorkTest)
#include "stored_work_test.moc"
