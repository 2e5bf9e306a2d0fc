// Texts with each word tinted by its share in the prediction.
#pragma once

#include <QTextEdit>

#include "core/analysis/word_shares.h"

namespace espalier::ui {

class ColouredWords : public QTextEdit {
    Q_OBJECT

public:
    struct Entry {
        /// May be empty.
        QString heading;
        TextShares shares;
    };

    /// What the colours mean.
    static QString key(const TargetSchema& target);

    ColouredWords();

    void display(std::vector<Entry> entries);

protected:
    void changeEvent(QEvent* event) override;

private:
    void write();

    std::vector<Entry> entries_;
};

}  // namespace espalier::ui
