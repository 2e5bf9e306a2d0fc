#include "core/exchange/source/c_trial.h"

#include <QProcess>
#include <QTemporaryDir>

#include "core/base/error.h"
#include "core/data/io/files.h"
#include "core/exchange/source/spelling.h"

namespace espalier {

std::string tryC(const std::string& stem, const std::string& source, const std::string& header) {
    constexpr size_t kMostBytes = 12 << 20;
    if (source.size() > kMostBytes) return "It is too large to be compiled and tried here.";
    const QTemporaryDir aside;
    const Path folder = aside.path().toStdString();
    std::string said;
    const auto succeeds = [&](const QString& program, const QStringList& arguments) {
        constexpr int kMostMilliseconds = 300'000;
        QProcess process;
        process.setWorkingDirectory(aside.path());
        process.setProcessChannelMode(QProcess::MergedChannels);
        process.start(program, arguments);
        const bool ended = process.waitForFinished(kMostMilliseconds);
        said = process.readAll().left(500).toStdString();
        return ended && process.exitStatus() == QProcess::NormalExit && process.exitCode() == 0;
    };
    const auto builds = [&](const std::string& text) {
        writeFile(folder / "trial.c", text);
        return succeeds("cc", {"-std=c99", "-O1", "trial.c", "-o", "trial", "-lm"});
    };
    if (!aside.isValid() || !builds("#include <math.h>\nint main(void) { return 0; }\n") ||
        !succeeds(aside.filePath("trial"), {}))
        return "It was not tried, as no C compiler works here.";
    writeFile(folder / (stem + ".h"), header);
    if (!builds(
            fmt::format("{}\nint main(void) {{ return !{}_self_test(); }}\n", source, identifierOf(stem))))
        throw Error("this machine's C compiler refuses it, so it was not written: {}", said);
    if (!succeeds(aside.filePath("trial"), {}))
        throw Error("compiled and run here, it fails its self-test, so it was not written.");
    return "Compiled and run here, it passes its self-test.";
}

}  // namespace espalier
