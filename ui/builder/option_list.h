// A list of things to pick from, each with a colour, a name and a line about it, narrowed by typing.
#pragma once

#include <QListWidget>

#include "core/layers/layer.h"

namespace espalier::ui {

struct Option {
    QString title, detail;
    Family family = Family::Input;
    /// It comes after others that match as well.
    bool isUnlikely = false;
};

class OptionList : public QListWidget {
    Q_OBJECT
public:
    /// With headings, a list that is not narrowed is parted by family.
    explicit OptionList(bool hasHeadings);

    void setOptions(std::vector<Option> options);
    /// Shows those that match, with the best first and current.
    void narrow(const QString& query);
    /// An index among the options, or -1.
    int optionOf(const QListWidgetItem* item) const;
    /// Lets the arrow keys in a field move through the list.
    void steerFrom(QWidget& field) { field.installEventFilter(this); }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    bool hasHeadings_;
    std::vector<Option> options_;
};

}  // namespace espalier::ui
