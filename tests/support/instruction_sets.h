// Runs each of a test's functions once for each instruction set that the machine has.
#pragma once

#include <QTest>

#include <hwy/targets.h>

namespace espalier::test {

/// For initTestCase_data().
inline void listInstructionSets() {
    QTest::addColumn<qint64>("target");
    for (const int64_t target : hwy::SupportedAndGeneratedTargets())
        QTest::newRow(hwy::TargetName(target)) << qint64{target};
}

/// For init().
inline void useListedInstructionSet() {
    QFETCH_GLOBAL(qint64, target);
    hwy::SetSupportedTargetsForTest(target);
}

}  // namespace espalier::test
