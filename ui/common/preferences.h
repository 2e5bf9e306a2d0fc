// What the window remembers between one start and the next.
#pragma once

#include <QSettings>
#include <QStandardPaths>

namespace espalier::ui {

inline QSettings preferences() {
    return {QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) + "/espalier/window.ini",
            QSettings::IniFormat};
}

}  // namespace espalier::ui
