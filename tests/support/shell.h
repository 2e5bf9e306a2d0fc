// The real espalier-cli, run in a folder as a script would run it.
#pragma once

#include <QCoreApplication>
#include <QProcess>

#include "core/base/json.h"
#include "tests/support/support.h"

namespace espalier::test {

struct CommandResult {
    int status;
    std::string out, error;

    Json json() const { return Json::parse(out); }
};

inline void startCommand(QProcess& process, const Scratch& folder, const QString& arguments) {
    process.setWorkingDirectory(QString::fromStdString(folder / ""));
    process.start(QCoreApplication::applicationDirPath() + "/../bin/espalier-cli",
                  QProcess::splitCommand(arguments));
}

inline CommandResult runCommand(const Scratch& folder, const QString& arguments) {
    QProcess process;
    startCommand(process, folder, arguments);
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput().toStdString(), process.readAllStandardError().toStdString()};
}

/// A folder with plants.csv and a project made from it.
class Shell : public Scratch {
public:
    Shell() {
        write("plants.csv", plantsCsv());
        created = run("new plants.csv -o p.espalier");
    }

    CommandResult run(const QString& arguments) const { return runCommand(*this, arguments); }

    /// Says what is amiss unless the command fails with status 1 and these words.
    std::string refuses(const QString& arguments, const std::vector<std::string>& words) const {
        const CommandResult outcome = run(arguments);
        return outcome.status == 1 ? lacks(outcome.error, words) : fmt::format("status {}", outcome.status);
    }

    CommandResult created;
};

/// Makes p.espalier, and trains it into run.
struct WholeJob : Shell {
    /// Throws with what the command said, if it fails.
    CommandResult must(const QString& arguments) const {
        CommandResult outcome = run(arguments);
        if (outcome.status != 0) throw Error("{}: {}", arguments.toStdString(), outcome.error);
        return outcome;
    }

    void train(const QString& data) {
        created = must("new -o p.espalier --force " + data);
        must("train p.espalier -o run");
    }

    Json evaluate(const QString& more = {}) const { return must("evaluate run --json " + more).json(); }

    Names column(const QString& command, const QString& name) const {
        const QStringList lines = QString::fromStdString(must(command).out).chopped(1).split('\n');
        const auto index = static_cast<int>(lines.front().split(',').indexOf(name));
        Names cells;
        for (const QString& line : lines.mid(1))
            cells.push_back(line.section(',', index, index).toStdString());
        return cells;
    }
};

}  // namespace espalier::test
