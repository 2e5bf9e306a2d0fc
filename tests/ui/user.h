// Someone at the real window, with a mouse and a keyboard and a home folder of their own.
#pragma once

#include <QAbstractSpinBox>
#include <QApplication>
#include <QClipboard>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>

#include "core/data/io/files.h"
#include "tests/support/support.h"
#include "ui/canvas/canvas.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/shell/main_window.h"

namespace espalier::test {

/// The program's settings and unsaved edits go here too, while it lives.
struct Home : Scratch {
    /// `prepare` is what happened before the window opened.
    explicit Home(const std::function<void(const Scratch&)>& prepare = {}) {
        qputenv("HOME", (*this / "").c_str());
        qputenv("XDG_CONFIG_HOME", (*this / ".config").c_str());
        qputenv("XDG_DATA_HOME", (*this / ".local").c_str());
        if (prepare) prepare(*this);
    }
};

class User {
public:
    explicit User(const Gpu& gpu = installedGpu(), const std::function<void(const Scratch&)>& prepare = {})
        : home(prepare), window(gpu) {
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

    /// Waits for a widget of this accessible name to show.
    bool sees(const QString& name) {
        return QTest::qWaitFor(
            [&] {
                return std::ranges::any_of(window.findChildren<QWidget*>(), [&](const QWidget* widget) {
                    return widget->isVisible() && widget->accessibleName() == name;
                });
            },
            kPatience);
    }

    void click(const QString& button) {
        QTest::mouseClick(&find<QAbstractButton>(button), Qt::LeftButton);
        activate();
    }

    void press(const QString& keys) {
        QWidget* focused = window.focusWidget();
        QTest::keySequence(focused != nullptr ? focused : &window, QKeySequence(keys));
        activate();
    }

    /// Types wherever the focus is, and presses Enter.
    void enter(const QString& words) {
        QTest::keyClicks(QApplication::focusWidget(), words);
        press("Return");
    }

    /// Clicks through the menus, from one of the menu bar's to an action.
    void choose(const QStringList& entries) {
        QWidget* menu = window.menuBar();
        for (const QString& entry : entries) {
            const QList<QAction*> actions = menu->actions();
            const auto action = std::ranges::find(actions, entry, &QAction::iconText);
            if (action == actions.end()) throw std::runtime_error("no menu has " + entry.toStdString());
            const auto* list = qobject_cast<QMenu*>(menu);
            if (!QTest::qWaitFor([menu] { return menu->isVisible(); }))
                throw std::runtime_error("a menu does not open");
            QWidget* next = (*action)->menu();
            const QPoint middle =
                (list != nullptr ? list->actionGeometry(*action) : window.menuBar()->actionGeometry(*action))
                    .center();
            // A menu ignores a click until the pointer has moved since it opened.
            QTest::mouseMove(menu->window()->windowHandle(), menu->mapTo(menu->window(), middle));
            QTest::mouseClick(menu, Qt::LeftButton, {}, middle);
            menu = next;
        }
        activate();
    }

    void goTo(ui::Tab tab) {
        auto& tabs = find<QTabBar>("Places");
        QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(static_cast<int>(tab)).center());
        activate();
    }

    /// Clicks the tab of a page within the place.
    void turnTo(const QString& page) {
        QTabBar& tabs = *find<QTabWidget>().tabBar();
        int tab = 0;
        while (tab < tabs.count() && tabs.tabText(tab) != page) ++tab;
        if (!QTest::qWaitFor([&] { return tabs.isTabVisible(tab); }, kPatience))
            throw std::runtime_error("there is no page " + page.toStdString());
        QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(tab).center());
        activate();
    }

    void type(const QString& field, const QString& words) { typeInto(find<QLineEdit>(field), words); }
    void spin(const QString& box, const QString& number) {
        typeInto(*find<QAbstractSpinBox>(box).findChild<QLineEdit*>(), number);
    }

    /// Answers the file dialog that the next action opens.
    void willChooseFile(const Path& path, const std::function<void()>& then = {}) {
        whenAsked([path, then](QWidget& dialog) {
            auto& name = *dialog.findChild<QLineEdit*>("fileNameEdit");
            QTest::keyClick(&name, Qt::Key_A, Qt::ControlModifier);
            // Pasted, since the dialog rewrites a path that is typed while it lists the folders on the way.
            QApplication::clipboard()->setText(ui::pathText(path));
            QTest::keyClick(&name, Qt::Key_V, Qt::ControlModifier);
            if (QWidget* completions = QApplication::activePopupWidget()) completions->close();
            QTest::keyClick(&name, Qt::Key_Return);
            if (then) then();
        });
    }

    /// `then` may prepare for a further question.
    void willAnswer(QMessageBox::StandardButton answer, const std::function<void()>& then = {}) {
        whenAsked([answer, then](QWidget& box) {
            QTest::mouseClick(dynamic_cast<QMessageBox&>(box).button(answer), Qt::LeftButton);
            if (then) then();
        });
    }

    /// Clicks a button of the dialog that the next action opens, once `fill` has had its way with that.
    void willPress(const QString& name, const std::function<void()>& then = {},
                   const std::function<void()>& fill = {}) {
        whenAsked([name, then, fill](QWidget& dialog) {
            if (fill) fill();
            const QList<QPushButton*> buttons = dialog.findChildren<QPushButton*>();
            QTest::mouseClick(*std::ranges::find(buttons, name, &QWidget::accessibleName), Qt::LeftButton);
            if (then) then();
        });
    }

    void openData(const Path& path) {
        willChooseFile(path);
        click("Open Data");
        waitForData();
    }

    /// Saves it as p.espalier first.
    void openProject(const Project& given) {
        saveProject(given, home / "p.espalier");
        window.open(home / "p.espalier");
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

    bool verdictArrives() {
        return QTest::qWaitFor([this] { return !find<QLabel>("Verdict").text().startsWith("Scoring"); },
                               kPatience);
    }

    ui::Canvas& canvas() { return find<ui::Canvas>(); }
    const ui::DrawnLayer& node(const std::string& layer) const {
        if (const ui::DrawnLayer* found = window.editor().drawing().find(layer)) return *found;
        throw std::runtime_error("the canvas has no " + layer);
    }
    QPointF middleOf(const std::string& layer) const { return node(layer).box.center(); }
    /// Scrolls to it if need be.
    QPoint onCanvas(QPointF position) {
        canvas().bringIntoView({position, position});
        return canvas().toView(position).toPoint();
    }
    void clickAt(QPointF position, Qt::KeyboardModifiers modifiers = {}) {
        QTest::mouseClick(&canvas(), Qt::LeftButton, modifiers, onCanvas(position));
        activate();
    }

    void drag(QPointF from, QPointF to) {
        QTest::mousePress(&canvas(), Qt::LeftButton, {}, onCanvas(from));
        for (const QPointF position : {(from + to) / 2, to}) QTest::mouseMove(&canvas(), onCanvas(position));
        QTest::mouseRelease(&canvas(), Qt::LeftButton, {}, onCanvas(to));
        activate();
    }

    /// What the banner says; empty while it is hidden.
    QString news() {
        const QList<ui::Banner*> banners = window.findChildren<ui::Banner*>();
        return (*std::ranges::find(banners, "News", &QWidget::accessibleName))->message();
    }

    const Project& project() const { return window.document().project(); }

    static constexpr int kPatience = 60'000;
    Home home;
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
