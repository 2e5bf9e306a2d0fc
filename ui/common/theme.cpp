#include "ui/common/theme.h"

#include <QApplication>
#include <QDir>
#include <QFile>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QRegularExpression>
#include <QSvgRenderer>

namespace espalier::ui::theme {
namespace {

const Colours& dark() {
    static const Colours kDark{0x15191e, 0x1e242b, 0x2e363f, 0x4a5562, 0xe6eaee, 0xa0abb7, 0x7b8794, 0x45c29a,
                               0x68d3b0, 0x1c3d35, 0xff9184, 0x402524, 0xe8b14f, 0x56b4e9, 0xf0904a};
    return kDark;
}

QByteArray resource(const QString& name) {
    QFile file(name);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

class TintedIcon : public QIconEngine {
public:
    TintedIcon(QByteArray svg, QColor Colours::* colour) : svg_(std::move(svg)), colour_(colour) {}

    QIconEngine* clone() const override { return new TintedIcon(svg_, colour_); }

    void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QColor ink = mode == QIcon::Disabled ? colours().strongBorder : colours().*colour_;
        QSvgRenderer(QByteArray(svg_).replace("currentColor", ink.name().toLatin1())).render(painter, area);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap picture(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        paint(&painter, picture.rect(), mode, state);
        return picture;
    }

private:
    QByteArray svg_;
    QColor Colours::* colour_;
};

QPalette paletteOf(const Colours& own) {
    QPalette palette(own.text, own.surface, own.surface, own.strongBorder, own.border, own.text, own.surface,
                     own.surface, own.window);
    palette.setColor(QPalette::Highlight, own.accent);
    palette.setColor(QPalette::Link, own.accent);
    palette.setColor(QPalette::HighlightedText, own.surface);
    palette.setColor(QPalette::PlaceholderText, own.faint);
    for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText})
        palette.setColor(QPalette::Disabled, role, own.faint);
    return palette;
}

QString styleSheetOf(const Colours& own) {
    const std::initializer_list<std::pair<QString, QColor>> names{{"window", own.window},
                                                                  {"surface", own.surface},
                                                                  {"border", own.border},
                                                                  {"strongBorder", own.strongBorder},
                                                                  {"text", own.text},
                                                                  {"muted", own.muted},
                                                                  {"faint", own.faint},
                                                                  {"accent", own.accent},
                                                                  {"accentHover", own.accentHover},
                                                                  {"accentTint", own.accentTint},
                                                                  {"error", own.error},
                                                                  {"errorTint", own.errorTint},
                                                                  {"warning", own.warning},
                                                                  {"training", own.training},
                                                                  {"validation", own.validation}};
    QString sheet = QString::fromUtf8(resource(":/style.qss"));
    for (const auto& [name, colour] : names)
        sheet.replace(QRegularExpression('@' + name + "\\b"), colour.name());
    return sheet;
}

}  // namespace

QColor Colours::of(Family family) const {
    constexpr std::array<QRgb, 8> kAfterInput{0x0f7fc4, 0xe69f00, 0x56b4e9, 0xcc79a7,
                                              0x8d98a3, 0x009e73, 0xd55e00, 0x8a6fdf};
    return family == Family::Input ? text : QColor(kAfterInput.at(static_cast<size_t>(family) - 1));
}

const Colours& light() {
    static const Colours kLight{0xf3f5f7, 0xffffff, 0xe0e4e9, 0xbfc7d0, 0x1c242d,
                                0x5f6b78, 0x85909c, 0x13795b, 0x0e6249, 0xdff1ea,
                                0xb42318, 0xfdecea, 0x945d00, 0x0072b2, 0xc45500};
    return kLight;
}

QColor Colours::ofSeries(int index) const {
    const std::array<QColor, 7> inks{training, validation, 0x009e73, 0xcc79a7, 0xe69f00, muted, text};
    return inks[index % inks.size()];
}

QColor mixed(const QColor& from, const QColor& to, double share) {
    const auto part = [&](int first, int last) {
        return share > 0 ? qRound(first + (last - first) * std::min(share, 1.0)) : first;
    };
    return {part(from.red(), to.red()), part(from.green(), to.green()), part(from.blue(), to.blue())};
}

bool isDark() { return QApplication::palette().color(QPalette::Window).lightness() < 128; }

const Colours& colours() { return isDark() ? dark() : light(); }

QIcon icon(const QString& name, QColor Colours::* colour) {
    return QIcon(new TintedIcon(resource(":/icons/" + name + ".svg"), colour));
}

void apply(bool isDark) {
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle("Fusion");
        QApplication::setWindowIcon(QIcon(":/icons/espalier.svg"));
        // The archive brings its own.
        const QDir fonts(QApplication::applicationDirPath() + "/../share/espalier/fonts");
        for (const QFileInfo& file : fonts.entryInfoList(QDir::Files))
            QFontDatabase::addApplicationFont(file.filePath());
        QFont font = QApplication::font();
        font.setFamilies({"Inter", font.family()});
        font.setPointSizeF(std::max(10.0, font.pointSizeF()));
        QApplication::setFont(font);
    }
    QApplication::setPalette(paletteOf(isDark ? dark() : light()));
    qApp->setStyleSheet(styleSheetOf(colours()));
}

}  // namespace espalier::ui::theme
