#include "ui/common/theme.h"

#include <QApplication>
#include <QFile>
#include <QFont>
#include <QIcon>
#include <QPalette>

namespace espalier::ui::theme {

QColor colourOf(Family family) {
    constexpr std::array<QRgb, 8> kByFamily{0x3b4652, 0x0072b2, 0xe69f00, 0x56b4e9,
                                            0xcc79a7, 0x97a1ab, 0x009e73, 0xd55e00};
    return {kByFamily.at(static_cast<size_t>(family))};
}

void apply() {
    QApplication::setStyle("Fusion");
    QApplication::setWindowIcon(QIcon(":/icons/espalier.svg"));
    QFont font = QApplication::font();
    font.setFamilies({"Inter", font.family()});
    font.setPointSizeF(std::max(10.0, font.pointSizeF()));
    QApplication::setFont(font);

    QPalette palette(kText, kSurface, kSurface, kStrongBorder, kBorder, kText, kSurface, kSurface, kWindow);
    palette.setColor(QPalette::Highlight, kAccent);
    palette.setColor(QPalette::HighlightedText, kSurface);
    palette.setColor(QPalette::PlaceholderText, kMuted);
    for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
        palette.setColor(QPalette::Disabled, role, kStrongBorder.darker(120));
    }
    QApplication::setPalette(palette);

    QFile file(":/style.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    // Longer names come first, since some begin with others.
    const std::initializer_list<std::pair<const char*, QColor>> colours{{"@window", kWindow},
                                                                        {"@surface", kSurface},
                                                                        {"@border", kBorder},
                                                                        {"@strongBorder", kStrongBorder},
                                                                        {"@text", kText},
                                                                        {"@warning", kWarning},
                                                                        {"@muted", kMuted},
                                                                        {"@accentDark", kAccentDark},
                                                                        {"@accentTint", kAccentTint},
                                                                        {"@accent", kAccent},
                                                                        {"@errorTint", kErrorTint},
                                                                        {"@error", kError}};
    for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());
    qApp->setStyleSheet(sheet);
}

}  // namespace espalier::ui::theme
