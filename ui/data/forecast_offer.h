// Offers to forecast a table that is a series, and asks how far ahead.
#pragma once

#include <QFrame>

#include "ui/document/document.h"

class QSpinBox;

namespace espalier::ui {

class ForecastOffer : public QFrame {
    Q_OBJECT

public:
    explicit ForecastOffer(Document& document);

private:
    void refresh();
    void accept();

    Document& document_;
    QSpinBox* steps_;
    /// The table for which it was declined.
    Path declined_;
};

}  // namespace espalier::ui
