#include "tests/support/registry.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <map>

namespace espalier::test {
namespace {

auto& registry() {
    static std::map<QString, MakeTest> tests;
    return tests;
}

}  // namespace

bool registerTest(const char* file, MakeTest make) noexcept {
    return registry().emplace(QFileInfo(file).baseName(), make).second;
}

int runNamedTest() {
    QStringList arguments = QCoreApplication::arguments();
    const auto found = registry().find(arguments.value(1));
    if (found == registry().end()) {
        qInfo("Name one of these tests:");
        for (const auto& [name, make] : registry()) qInfo("  %s", qPrintable(name));
        return 2;
    }
    arguments.removeAt(1);
    // Each test has settings and folders of its own, so that several can run at once.
    QCoreApplication::setApplicationName(found->first);
    QCoreApplication::setAttribute(Qt::AA_Use96Dpi);
    return QTest::qExec(found->second().get(), arguments);
}

}  // namespace espalier::test
