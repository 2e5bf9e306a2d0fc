// Someone at the real window, with a mouse and a keyboard and a home folder of their own.
#pragma once

#include <QApplication>
#include <QClipboard>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QTabBar>

#include "tests/support/support.h"
#include "ui/canvas/canvas.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/shell/main_window.h"

namespace espalier::test {

class User {
public:
    explicit User(const Gpu& gpu = installedGpu()) : window(gpu) {
        qputenv("HOME", (home / "").c_str());
        qputenv("XDG_CONFIG_HOME", (home / ".config").c_str());
        window.show();
        activate();
    }

    /// The visible widget of this type and accessible name. Throws if there is none.
    template <class Widget>
    Widget& find(const QString& name = {}) {
        for (Widget* widget : window.findChildren<Widget*>()) {
            if (widget->isVisible() && (name.isEmpty() || widget->accessibleName() == name)) return *widget;
        }
        throw std::runtime_error("nothing on screen is named " + name.toStdString());
    }

    void click(const QString& button) {
        QTest::mouseClick(&find<QPushButton>(button), Qt::LeftButton);
        activate();
    }

    void press(const QString& keys) {
        QTest::keySequence(&window, QKeySequence(keys));
        activate();
    }

    void goTo(ui::Place place) {
        auto& tabs = find<QTabBar>();
        QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(static_cast<int>(place)).center());
        activate();
    }

    void type(const QString& field, const QString& words) { typeInto(find<QLineEdit>(field), words); }

    /// Answers the file dialog that the next action opens.
    void willChooseFile(const Path& path) {
        whenAsked([path](QWidget& dialog) {
            auto& name = *dialog.findChild<QLineEdit*>("fileNameEdit");
            QTest::keyClick(&name, Qt::Key_A, Qt::ControlModifier);
            // Pasted, since the dialog rewrites a path that is typed while it lists the folders on the way.
            QApplication::clipboard()->setText(ui::pathText(path));
            QTest::keyClick(&name, Qt::Key_V, Qt::ControlModifier);
            if (QWidget* completions = QApplication::activePopupWidget()) completions->close();
            QTest::keyClick(&name, Qt::Key_Return);
        });
    }

    void willAnswer(QMessageBox::StandardButton answer) {
        whenAsked([answer](QWidget& box) {
            QTest::mouseClick(dynamic_cast<QMessageBox&>(box).button(answer), Qt::LeftButton);
        });
    }

    void openData(const Path& path) {
        willChooseFile(path);
        click("Open Data");
        waitForData();
    }

    void waitForData() {
        if (!QTest::qWaitFor([this] { return !window.document().isLoading(); }, kPatience))
            throw std::runtime_error("still loading");
        activate();
    }

    bool runBecomes(ui::RunState state) {
        return QTest::qWaitFor([&] { return window.run().status().state == state; }, kPatience);
    }

    ui::Canvas& canvas() { return find<ui::Canvas>(); }
    QPointF middleOf(const std::string& layer) {
        return (canvas().node(layer)->inputPort() + canvas().node(layer)->outputPort()) / 2;
    }
    void clickAt(QPointF place) {
        QTest::mouseClick(canvas().viewport(), Qt::LeftButton, {}, canvas().mapFromScene(place));
    }

    void drag(QPointF from, QPointF to) {
        QWidget* surface = canvas().viewport();
        QTest::mousePress(surface, Qt::LeftButton, {}, canvas().mapFromScene(from));
        for (const QPointF place : {(from + to) / 2, to})
            QTest::mouseMove(surface, canvas().mapFromScene(place));
        QTest::mouseRelease(surface, Qt::LeftButton, {}, canvas().mapFromScene(to));
    }

    const Project& project() const { return window.document().project(); }

    static constexpr int kPatience = 60'000;
    Scratch home;
    ui::MainWindow window;

private:
    static void typeInto(QLineEdit& field, const QString& words) {
        QTest::mouseClick(&field, Qt::LeftButton);
        QTest::keySequence(&field, QKeySequence::SelectAll);
        QTest::keyClicks(&field, words);
        QTest::keyClick(&field, Qt::Key_Return);
    }

    void whenAsked(const std::function<void(QWidget&)>& answer) {
        QTimer::singleShot(20, &window, [this, answer] {
            if (QWidget* dialog = QApplication::activeModalWidget()) {
                answer(*dialog);
            } else {
                whenAsked(answer);
            }
        });
    }

    void activate() {
        window.activateWindow();
        if (!QTest::qWaitForWindowActive(&window)) throw std::runtime_error("the window has no focus");
        QTest::qWait(5);
    }
};

}  // namespace espalier::test
