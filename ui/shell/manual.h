// The manual, read from the program's own resources.
#pragma once

#include <QTextBrowser>

namespace espalier::ui {

class Manual : public QTextBrowser {
    Q_OBJECT
public:
    explicit Manual(QWidget* parent);

protected:
    QVariant loadResource(int type, const QUrl& name) override;
    void doSetSource(const QUrl& name, QTextDocument::ResourceType type) override;

private:
    void restyle();
};

}  // namespace espalier::ui
