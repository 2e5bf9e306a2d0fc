// A bar for each class, divided among training, validation and test.
#pragma once

#include <QFrame>

#include "core/data/dataset.h"

namespace espalier::ui {

class ClassBalance : public QFrame {
    Q_OBJECT
public:
    ClassBalance();

    /// It hides unless there are classes.
    void display(const Dataset* dataset);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    struct Bar {
        QString name;
        std::array<int64_t, 3> counts;

        int64_t total() const { return counts[0] + counts[1] + counts[2]; }
    };

    QRectF plotArea() const;
    double pitch() const;

    std::vector<Bar> bars_;
    QString caption_;
};

}  // namespace espalier::ui
