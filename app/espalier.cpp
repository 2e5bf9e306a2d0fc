// The window.
#include <QApplication>
#include <QCommandLineParser>

#include "core/system/signals.h"
#include "ui/common/preferences.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/shell/main_window.h"

int main(int argc, char** argv) {
    espalier::surviveFileSizeLimit();
    const QApplication application(argc, argv);
    QApplication::setApplicationName("Espalier");
    QApplication::setApplicationVersion(ESPALIER_VERSION);
    QApplication::setDesktopFileName("espalier");
    QCommandLineParser parser;
    parser.setApplicationDescription("A workbench for neural networks.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("path", "What to open.", "[PROJECT | DATA | RUN | SWEEP | MODEL]");
    parser.process(application);

    // Until the user chooses, it follows the desktop.
    espalier::ui::theme::apply(
        espalier::ui::preferences().value("dark", espalier::ui::theme::isDark()).toBool());
    espalier::ui::MainWindow window;
    window.show();
    // From its own bytes, which need not be UTF-8.
    if (!parser.positionalArguments().empty())
        window.open(argv[QApplication::arguments().indexOf(parser.positionalArguments().front(), 1)]);
    return QApplication::exec();
}
