// The window.
#include <QApplication>
#include <QCommandLineParser>

#include "ui/common/preferences.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/shell/main_window.h"

int main(int argc, char** argv) {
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
    if (!parser.positionalArguments().empty())
        window.open(espalier::ui::toPath(parser.positionalArguments().front()));
    return QApplication::exec();
}
