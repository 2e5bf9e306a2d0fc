// The Network place: palette, canvas, problems and inspector.
#pragma once

#include <QWidget>

#include "ui/document/document.h"

namespace espalier::ui {

class NetworkView : public QWidget {
    Q_OBJECT
public:
    explicit NetworkView(Document& document);
};

}  // namespace espalier::ui
