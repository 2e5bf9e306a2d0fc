// Whatever ends the real espalier-cli, its run resumes to the bits of an unbroken one.
#include <QThread>
#include <csignal>

#include <sys/resource.h>

#include "core/base/random.h"
#include "core/data/io/files.h"
#include "core/train/folder_lock.h"
#include "core/train/run_record.h"
#include "tests/support/runs.h"
#include "tests/support/shell.h"

namespace espalier::test {
namespace {

constexpr const char* kTraining =
    R"({"batch_size": 4, "epochs": 60, "schedule": "cosine", "learning_rate": 0.0003})";

/// A project with Adam, dropout, batch norm and a schedule, and its unbroken run.
struct Bench : Shell {
    Bench() {
        saveProject(stripesProject(*this, kTraining), *this / "p.espalier");
        seconds = run("train p.espalier -o whole --threads 1 --json").json()["seconds"];
    }

    /// What a user would do to go on.
    QString commandFor(const std::string& folder) const {
        return (isRunFolder(*this / folder) ? "resume " : "train p.espalier --threads 1 -o ") +
               QString::fromStdString(folder);
    }

    std::string finish(const std::string& folder) const {
        const CommandResult outcome = run(commandFor(folder));
        return outcome.status == 0 ? differenceBetween(*this / folder, *this / "whole") : outcome.error;
    }

    double seconds;
};

}  // namespace

class InterruptionTest : public QObject {
    Q_OBJECT
private slots:
    void aSignalSavesTheRun() {
        const Bench bench;
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
            const std::string folder = std::to_string(number);
            QProcess process;
            process.setChildProcessModifier([] { std::signal(SIGHUP, SIG_DFL); });
            process.setReadChannel(QProcess::StandardError);
            startCommand(process, bench, bench.commandFor(folder) + " --set training.epochs=100000");
            while (!process.peek(1000).contains("epoch 1/")) QVERIFY(process.waitForReadyRead());
            VERIFY_SOUND(bench.refuses(bench.commandFor(folder), {"another program"}));
            VERIFY_SOUND(
                bench.refuses(QString::fromStdString("train p.espalier -o " + folder), {"another program"}));
            QVERIFY(readRun(bench / folder).isLive);
            kill(static_cast<pid_t>(process.processId()), number);
            QVERIFY(process.waitForFinished());
            QCOMPARE(process.exitCode(), 128 + number);
            const RunRecord saved = readRun(bench / folder);
            QVERIFY(saved.progress.step > 0 && !saved.isLive);
        }
    }

    /// Most of a short run goes by with nothing to write, so each kill follows a signal that makes it save.
    void fiftyKillsAtRandomMoments() {
        const Bench bench;
        RandomSequence random(1);
        const auto pause = [&](double most) {
            QThread::usleep(static_cast<unsigned long>(1e6 * most * random.uniform()));
        };
        for (int kills = 0, run = 0; kills < 50; ++run) {
            QCOMPARE_LT(run, 500);
            const std::string folder = "run" + std::to_string(run);
            for (int sitting = 0; sitting < 2; ++sitting) {
                QProcess process;
                startCommand(process, bench, bench.commandFor(folder));
                QVERIFY(process.waitForStarted());
                pause(bench.seconds);
                if (random.below(2) == 0) process.terminate();
                pause(0.01);
                process.kill();
                process.waitForFinished();
                kills += process.exitStatus() == QProcess::CrashExit ? 1 : 0;
                QVERIFY(!isLocked(bench / folder));
            }
            VERIFY_SOUND(bench.finish(folder));
        }
    }

    void aLockThatAKillLeftEmptyIsNoObstacle() {
        const Shell shell;
        QCOMPARE(shell.run("train p.espalier -o run --set training.epochs=1").status, 0);
        shell.write("run/.lock", "");
        QCOMPARE(shell.run("resume run --epochs 2").status, 0);
    }

    void aFullDisk() {
        const Bench bench;
        for (const int64_t steps : {0, 50}) {
            const std::string folder = std::to_string(steps);
            if (steps > 0) train(loadProject(bench / "p.espalier"), bench / folder, steps, {.threads = 1});
            // Room for the checkpoint as it is, but not for the epochs that are added to it.
            const rlim_t room =
                steps > 0 ? std::filesystem::file_size(bench / folder / "last.h5") + 2000 : 2000;
            QProcess process;
            process.setChildProcessModifier([room] {
                const rlimit limit{room, room};
                std::signal(SIGXFSZ, SIG_IGN);
                setrlimit(RLIMIT_FSIZE, &limit);
            });
            startCommand(process, bench, bench.commandFor(folder));
            QVERIFY(process.waitForFinished());
            QCOMPARE(process.exitCode(), 1);
            VERIFY_SOUND(lacks(process.readAllStandardError().toStdString(), {"cannot be written"}));
            VERIFY_SOUND(bench.finish(folder));
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(InterruptionTest)
#include "interruption_test.moc"
