#include "ui/shell/manual.h"

#include <QAction>
#include <QFile>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextTable>

#include "ui/common/theme.h"

namespace espalier::ui {
namespace {

constexpr int kPictureWidth = 820;

/// As links in the pages spell it.
QString anchorOf(const QString& heading) {
    static const QRegularExpression kPunctuation("[^\\w -]");
    return heading.toLower().remove(kPunctuation).replace(' ', '-');
}

}  // namespace

Manual::Manual(QWidget* parent) : QTextBrowser(parent) {
    setWindowFlag(Qt::Window);
    setWindowTitle(tr("Manual – Espalier"));
    setAccessibleName(tr("Manual"));
    setOpenExternalLinks(true);
    resize(kPictureWidth + 90, 680);
    addAction(tr("Back"), QKeySequence::Back, this, &Manual::backward);
    addAction(tr("Close"), QKeySequence::Cancel, this, &Manual::close);
    setSource(QUrl("qrc:/manual/README.md"));
}

QVariant Manual::loadResource(int type, const QUrl& name) {
    if (type == QTextDocument::ImageResource) {
        QImage picture =
            QImage(":/manual/docs/images/" + name.fileName())
                .scaledToWidth(qRound(kPictureWidth * devicePixelRatio()), Qt::SmoothTransformation);
        picture.setDevicePixelRatio(devicePixelRatio());
        return picture;
    }
    const QString file = ":" + source().resolved(name).path();
    QFile page(file);
    if (!page.open(QIODevice::ReadOnly)) return {};
    return (file.contains("/docs/") ? "[Contents](../README.md#manual)\n\n" : "") +
           QString::fromUtf8(page.readAll());
}

void Manual::doSetSource(const QUrl& name, QTextDocument::ResourceType /*type*/) {
    const QUrl page = source().resolved(name);
    QTextBrowser::doSetSource(page, QTextDocument::MarkdownResource);
    restyle();
    if (page.hasFragment()) scrollToAnchor(page.fragment());
}

/// Qt sets Markdown tightly, and gives its headings no anchors.
void Manual::restyle() {
    document()->setDocumentMargin(28);
    QTextCursor cursor(document());
    cursor.beginEditBlock();
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
        QTextBlockFormat format = block.blockFormat();
        cursor.setPosition(block.position());
        cursor.setPosition(block.position() + block.length() - 1, QTextCursor::KeepAnchor);
        if (format.headingLevel() > 0) {
            QTextCharFormat anchor;
            anchor.setAnchor(true);
            anchor.setAnchorNames({anchorOf(block.text())});
            cursor.mergeCharFormat(anchor);
            format.setTopMargin(18);
            format.setBottomMargin(8);
        }
        if (format.hasProperty(QTextFormat::BlockCodeFence)) format.setBackground(theme::colours().window);
        cursor.setBlockFormat(format);
    }
    for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
        auto* table = qobject_cast<QTextTable*>(frame);
        if (table == nullptr) continue;
        QTextTableFormat format = table->format();
        format.setCellPadding(5);
        format.setCellSpacing(0);
        format.setBorderCollapse(true);
        format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
        format.setBorderBrush(theme::colours().strongBorder);
        table->setFormat(format);
    }
    cursor.endEditBlock();
}

}  // namespace espalier::ui
