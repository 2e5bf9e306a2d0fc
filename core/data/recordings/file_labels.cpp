#include "core/data/recordings/file_labels.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace espalier {

FileLabels labelsOfFiles(const std::vector<Path>& files, const Path& root, const std::string& pattern) {
    FileLabels to{{.naming = Table::Naming::File}};
    const QRegularExpression group(pattern.empty()
                                       ? R"((?i)(?:patient|subject|participant|speaker|user)[-_ ]?(\d+))"
                                       : QString::fromStdString(pattern));
    if (!group.isValid())
        throw Error("data.split.group: {} is no regular expression ({}).", inQuotes(pattern),
                    group.errorString().toStdString());
    Column names, classes, groups;
    names.name = "file";
    classes.name = "label";
    groups.name = pattern.empty() ? "person's number" : pattern;
    std::vector<Part> parts;
    std::set<std::string> seen;
    for (const Path& file : files) {
        const Path relative = file.lexically_relative(root);
        std::string label;
        for (const Path& folder : relative.parent_path()) {
            const std::optional<Part> part = partNamed(folder.string());
            if (part && std::ssize(parts) == names.size()) parts.push_back(*part);
            const QString own = QString::fromStdString(folder);
            const bool namesPerson = pattern.empty() && group.match(own).captured() == own;
            if (!part && !namesPerson && label.empty()) label = folder;
        }
        const QString name = QString::fromStdString(relative);
        names.appendWord(name.toStdString());
        classes.appendWord(QString::fromStdString(label).toStdString());
        groups.appendWord(
            *seen.insert(group.match(name).captured(std::min(1, group.captureCount())).toStdString()).first);
    }
    if (parts.size() == files.size() && std::ranges::count(parts, Part::Training) > 0)
        to.table.parts = std::move(parts);
    to.table.columns.push_back(std::move(names));
    if (!classes.isBlank()) {
        to.targets = {1};
        to.table.columns.push_back(std::move(classes));
    }
    if (seen.contains("") || (pattern.empty() && seen.size() < 5)) return to;
    to.group = to.table.columns.size();
    to.table.columns.push_back(std::move(groups));
    return to;
}

}  // namespace espalier
