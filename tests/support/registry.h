// Lets one program hold the test classes of many files, and run the one that its first argument names.
#pragma once

#include <QTest>
#include <functional>
#include <memory>

/// Registers a class of espalier::test under the name of its file, less the ending.
#define ESPALIER_TEST(Class)          \
    static const bool kIsRegistered = \
        espalier::test::registerTest(__FILE__, [] { return std::make_unique<espalier::test::Class>(); });

namespace espalier::test {

bool registerTest(const char* file, std::function<std::unique_ptr<QObject>()> make);
/// Runs the test that the application's first argument names. The other arguments go to Qt Test.
int runNamedTest();

}  // namespace espalier::test
