// Lets one program hold the test classes of many files, and run the one that its first argument names.
#pragma once

#include <QTest>
#include <memory>

/// Registers a class of espalier::test under the name of its file, less the ending.
#define ESPALIER_TEST(Class)               \
    static const bool kRegistered##Class = \
        espalier::test::registerTest(__FILE__, espalier::test::makeTest<espalier::test::Class>);

namespace espalier::test {

using MakeTest = std::unique_ptr<QObject> (*)();

template <class Test>
std::unique_ptr<QObject> makeTest() {
    return std::make_unique<Test>();
}

bool registerTest(const char* file, MakeTest make) noexcept;
/// Runs the test that the application's first argument names. The other arguments go to Qt Test.
int runNamedTest();

}  // namespace espalier::test
