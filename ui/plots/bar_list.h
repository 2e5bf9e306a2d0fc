// Named bars, one under another. Only those in sight are painted.
#pragma once

#include <QListWidget>

namespace espalier::ui {

class BarList : public QListWidget {
public:
    struct Bar {
        QString name;
        /// Of the full width.
        double share;
        QString figure;
        bool isAccented = false;
    };

    explicit BarList(const QString& accessibleName);

    void display(const std::vector<Bar>& bars);
};

}  // namespace espalier::ui
