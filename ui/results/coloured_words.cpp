#include "ui/results/coloured_words.h"

#include <QtWidgets>

#include "ui/common/theme.h"
#include "ui/common/wording.h"

namespace espalier::ui {

QString ColouredWords::key(const TargetSchema& target) {
    return target.isAnomaly() ? tr("Blue words make a text stranger, and orange ones more usual.")
           : target.units().empty()
               ? tr("Blue words speak for the predicted answer, and orange ones against it.")
               : tr("Blue words raise the prediction, and orange ones lower it.");
}

ColouredWords::ColouredWords() {
    setAccessibleName(tr("Words that mattered"));
    setReadOnly(true);
    setTabChangesFocus(true);
    document()->setDocumentMargin(8);
}

void ColouredWords::display(std::vector<Entry> entries) {
    entries_ = std::move(entries);
    write();
}

void ColouredWords::changeEvent(QEvent* event) {
    QTextEdit::changeEvent(event);
    if (event->type() == QEvent::StyleChange) write();
}

void ColouredWords::write() {
    constexpr size_t kMostUnread = 200;
    const theme::Colours& colours = theme::colours();
    clear();
    QTextCursor cursor(document());
    cursor.beginEditBlock();
    QTextCharFormat muted;
    muted.setForeground(colours.muted);
    QTextBlockFormat spaced;
    spaced.setBottomMargin(10);
    const auto oneLine = [](const std::string& words) {
        return text(words).replace(QRegularExpression("\\s+"), " ");
    };
    for (const auto& [heading, own] : entries_) {
        cursor.atStart() ? cursor.setBlockFormat(spaced) : cursor.insertBlock(spaced);
        if (!heading.isEmpty()) cursor.insertText(heading + QChar::LineSeparator, muted);
        double largest = 1e-30;
        for (const WordShare& word : own.words) largest = std::max(largest, std::abs(word.share));
        size_t done = 0;
        for (const auto& [begin, end, share] : own.words) {
            QTextCharFormat tinted;
            tinted.setBackground(theme::mixed(colours.surface,
                                              share > 0 ? colours.training : colours.validation,
                                              0.55 * std::abs(share) / largest));
            tinted.setToolTip(numberText(share, 2));
            cursor.insertText(oneLine(own.text.substr(done, begin - done)), QTextCharFormat());
            cursor.insertText(oneLine(own.text.substr(begin, end - begin)), tinted);
            done = end;
        }
        const QString unread = oneLine(own.text.substr(done));
        cursor.insertText(unread.size() > qsizetype{kMostUnread} ? unread.left(kMostUnread) + "…" : unread,
                          muted);
    }
    cursor.endEditBlock();
    moveCursor(QTextCursor::Start);
}

}  // namespace espalier::ui
