// The editor of one setting: a box, a list or a line, with a slider if the setting has usual values.
#pragma once

#include <QWidget>

#include "core/base/setting.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QSlider;

namespace espalier::ui {

class SettingField : public QWidget {
    Q_OBJECT
public:
    explicit SettingField(Setting setting);

    /// Null stands for values that differ.
    void display(const Value* value);
    /// What "auto" has come to. Empty for nothing.
    void showInForce(const QString& words);
    /// While the slider is held, a number that no other movement has; otherwise 0.
    quint64 mergeKey() const { return mergeKey_; }

signals:
    void entered(const QString& typed);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QWidget* makeEditor();
    void offerWords();
    void addSlider();

    Setting setting_;
    QCheckBox* box_ = nullptr;
    QComboBox* list_ = nullptr;
    QLineEdit* line_ = nullptr;
    QSlider* slider_ = nullptr;
    QLabel* inForce_;
    quint64 mergeKey_ = 0;
};

/// A box whose value does not change as a panel is scrolled past it, nor widen the panel.
QComboBox* steadyComboBox();

}  // namespace espalier::ui
