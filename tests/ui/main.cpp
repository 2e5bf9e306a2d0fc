#include <QApplication>

#include "tests/support/registry.h"

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    return espalier::test::runNamedTest();
}
