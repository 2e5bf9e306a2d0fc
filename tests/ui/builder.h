// A user in the Network tab.
#pragma once

#include <QComboBox>
#include <QListWidget>
#include <QSlider>

#include "tests/ui/user.h"

namespace espalier::test {

struct Builder : User {
    enum class Data { Table, Pictures };

    explicit Builder(Data data = Data::Table) {
        window.open(data == Data::Table ? home.write("plants.csv", plantsCsv()) : writeStripes(home, 300));
        waitForData();
        press("Ctrl+2");
    }

    const Layer& layer(const std::string& name) const { return *node(name).layer; }
    QString setting(const std::string& name, const std::string& key) const {
        return ui::text(toText(Settings(node(name).definition->settings, layer(name).settings)[key]));
    }
    /// The middle of the wire between two layers that stand one above the other.
    QPointF wireUnder(const std::string& source) const {
        return ui::outputPort(node(source).box) + QPointF(0, (kRowPitch - kNodeHeight) / 2);
    }
    void wire(const std::string& source, const std::string& reader) {
        drag(ui::outputPort(node(source).box), middleOf(reader));
    }
    std::string firstProblem() { return find<QLabel>("Problem").text().toStdString(); }
    std::string remark() { return find<QLabel>("Remark").text().toStdString(); }

    void addByKeys(const QString& typed) {
        press("Tab");
        enter(typed);
    }

    void dragFromPalette(const QString& type, QPointF position) {
        auto& list = find<QListWidget>("Layer types");
        const QListWidgetItem* item = list.findItems(type, Qt::MatchExactly).at(0);
        list.scrollToItem(item);
        QWidget* surface = list.viewport();
        const QPoint start = list.visualItemRect(item).center();
        const QPoint end = surface->mapFromGlobal(canvas().mapToGlobal(onCanvas(position)));
        QTest::mousePress(surface, Qt::LeftButton, {}, start);
        for (const QPoint point : {(start + end) / 2, end}) QTest::mouseMove(surface, point);
        QTest::mouseRelease(surface, Qt::LeftButton, {}, end);
        QTest::qWait(5);
    }

    /// Drags a slider's handle, stop by stop, to a place among its stops.
    void slide(const QString& name, int stop) {
        auto& slider = find<QSlider>(name + " slider");
        constexpr int kHandle = 14;
        const auto pointOf = [&](int value) {
            return QPoint(kHandle / 2 + QStyle::sliderPositionFromValue(0, slider.maximum(), value,
                                                                        slider.width() - kHandle),
                          slider.height() / 2);
        };
        int now = slider.value();
        QTest::mousePress(&slider, Qt::LeftButton, {}, pointOf(now));
        while (now != stop) QTest::mouseMove(&slider, pointOf(now += now < stop ? 1 : -1));
        QTest::mouseRelease(&slider, Qt::LeftButton, {}, pointOf(stop));
    }

    int steps() const { return window.editor().document().history().index(); }
};

}  // namespace espalier::test
