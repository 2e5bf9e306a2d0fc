#include "core/data/scenes/class_lists.h"

#include <QRegularExpression>

#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/table/values/cells.h"
#include "core/tasks/scene.h"

namespace espalier {
namespace {

bool listsValues(const Path& file) {
    return file.filename() == "labelmap.txt" || file.filename() == "_classes.csv";
}

}  // namespace

bool isYamlName(const Path& file) { return endingOf(file) == ".yaml" || endingOf(file) == ".yml"; }

bool listsClasses(const Path& file) {
    const std::string name = foldCase(file.filename().string());
    return name == "classes.txt" || name == "_darknet.labels" || endingOf(file) == ".names" ||
           listsValues(file) || (isYamlName(file) && beginsLike(file, "(?m)^names:"));
}

ClassList readClassList(const Path& file) {
    const std::string text = readFile(file, size_t{1} << 20);
    const ClassList list = listsValues(file) ? parseValueList(text) : ClassList();
    return list.ofValues.empty() ? ClassList{parseClassList(text, isYamlName(file))} : list;
}

Names parseClassList(std::string_view text, bool isYaml) {
    constexpr int kMostNames = 10'000;
    const QString all = QString::fromUtf8(QByteArrayView(text)).remove(QChar::ByteOrderMark).remove('\r');
    Names names;
    if (!isYaml) {
        for (const QString& line : all.trimmed().split('\n')) names.push_back(line.trimmed().toStdString());
        return names;
    }
    // In brackets, or on the indented lines that follow; as a list, or by number.
    static const QRegularExpression kNames(
        R"((?m)^names:[ \t]*(?:#.*)?(?:\s*[\[{]([^\]}]*+)|((?:\n[ \t-].*+|\n(?=\n))++)))");
    static const QRegularExpression kItem(
        R"re((?m)#.*|(?:^[ \t]*-[ \t]+)?(?:['"]?(\d+)['"]?:[ \t]*)?(?:'([^'\n]*)'|"([^"\n]*)"|([^\s,#][^,#\n]*)))re");
    const QRegularExpressionMatch list = kNames.match(all);
    for (const QRegularExpressionMatch& item : kItem.globalMatch(list.captured(1) + list.captured(2))) {
        const int64_t index = item.captured(1).isEmpty() ? std::ssize(names) : item.captured(1).toInt();
        if (item.lastCapturedIndex() < 2 || index >= kMostNames) continue;
        names.resize(std::max<int64_t>(std::ssize(names), index + 1));
        names[index] = item.captured(item.lastCapturedIndex()).trimmed().toStdString();
    }
    return names;
}

ClassList parseValueList(std::string_view text) {
    static const QRegularExpression kLine(
        R"((?m)^(?:([^#:\n][^:\n]*):(\d{1,3}),(\d{1,3}),(\d{1,3}):|(\d{1,5}),[ \t]*([^\r\n]+)))");
    ClassList list;
    for (const QRegularExpressionMatch& line : kLine.globalMatch(QString::fromUtf8(QByteArrayView(text)))) {
        if (line.hasCaptured(5)) {
            list.ofValues[line.captured(5).toUInt()] = line.captured(6).trimmed().toStdString();
            continue;
        }
        const uint32_t red = line.captured(2).toUInt(), green = line.captured(3).toUInt(),
                       blue = line.captured(4).toUInt();
        list.ofValues[red == green && green == blue ? red
                                                    : MaskCoding::kColour | red << 16 | green << 8 | blue] =
            list.names.emplace_back(line.captured(1).toStdString());
    }
    return list;
}

}  // namespace espalier
