#include "ui/common/wording.h"

#include <QObject>
#include <QRegularExpression>

#include "core/base/text.h"
#include "core/project/project.h"

namespace espalier::ui {
namespace {

QString withCapital(const QString& words) { return words.left(1).toUpper() + words.mid(1); }

/// By the keys of a project's file.
const std::map<QString, QString>& controlNames() {
    static const std::map<QString, QString> kNames = [] {
        std::map<QString, QString> names{{"data.columns", QObject::tr("the column's heading")},
                                         {"data.exclude", QObject::tr("the list of excluded samples")},
                                         {"training.start_from", QObject::tr("the starting weights")}};
        const auto add = [&](const QString& key, const QString& control) {
            names[key] = "“" + control + "”";
        };
        const auto addAll = [&](const QString& prefix, const std::vector<Setting>& settings) {
            for (const Setting& setting : settings) add(prefix + text(setting.name), caption(setting.name));
        };
        for (const char* kind : {"table", "images", "arrays", "recordings", "sounds", "sparse", "chess"})
            addAll("data.", dataSettings(kind));
        addAll("data.split.", splitSettings());
        addAll("training.", trainingSettings());
        for (const char* name : {"target", "input", "sheet", "encoding"})
            add(QString("data.") + name, caption(name));
        add("data.split", QObject::tr("Held out"));
        add("data.split.group", QObject::tr("Group"));
        add("data.augment", QObject::tr("Augmentation"));
        add("data.merge", QObject::tr("Merge labels"));
        add("data.missing", QObject::tr("Missing cells"));
        return names;
    }();
    return kNames;
}

}  // namespace

QString numberText(double value, int digits) { return text(figureText(value, digits)); }

QString countText(int64_t count) { return numberText(static_cast<double>(count), 15); }

QString durationText(double seconds) {
    const auto whole = static_cast<qlonglong>(std::ceil(seconds));
    if (whole < 60) return QObject::tr("%1 s").arg(whole);
    if (whole < 3600) return QObject::tr("%1 min %2 s").arg(whole / 60).arg(whole % 60);
    return QObject::tr("%1 h %2 min").arg(whole / 3600).arg(whole / 60 % 60);
}

QString caption(std::string_view key) {
    return key == "rmse" ? "RMSE" : withCapital(text(key).replace("_gb", ", GB").replace('_', ' '));
}

QString keyCaption(std::string_view key) {
    QStringList parts = text(key).split('.').mid(1);
    if (parts.empty()) return withCapital(text(key));
    if (key.starts_with("blocks.") && parts.size() > 2 && (parts[1] == "network" || parts[1] == "settings"))
        parts.removeAt(1);
    const bool isLayer = parts.size() == 1 && key.starts_with("network.");
    if (!isLayer) parts.back() = caption(parts.back().toStdString());
    return parts.join(" ▸ ");
}

QString valueText(const Setting& setting, const Value& value) {
    const auto* pair = setting.kind == Setting::Kind::Size ? std::get_if<Integers>(&value) : nullptr;
    return text(pair != nullptr ? fmt::format("{}", fmt::join(*pair, " × ")) : toText(value));
}

QString sentence(const QString& message) {
    // What is in quotes is the user's own text, and stays.
    static const QRegularExpression kPiece(
        R"("[^"]*"|(?<flag> \((?:--|espalier-cli )[a-z][^)]*\))|(?<![\w/.])(?<key>(?:data|training)(?:\.[a-z_]+)+)(?![\w/])|^(?<setting>[a-z]+_[a-z_]+)(?= must be))");
    QString said;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& piece : kPiece.globalMatch(message)) {
        said += message.mid(done, piece.capturedStart() - done);
        done = piece.capturedEnd();
        if (const auto control = controlNames().find(piece.captured("key"));
            control != controlNames().end()) {
            said += control->second;
        } else if (piece.hasCaptured("setting")) {
            said += caption(piece.captured().toStdString());
        } else if (!piece.hasCaptured("flag")) {
            said += piece.captured();
        }
    }
    return withCapital(said + message.mid(done));
}

}  // namespace espalier::ui
