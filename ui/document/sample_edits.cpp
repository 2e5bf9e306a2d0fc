#include "ui/document/sample_edits.h"

#include "core/base/text.h"
#include "core/data/table/exclusions.h"
#include "core/data/table/values/cells.h"
#include "ui/common/wording.h"

namespace espalier::ui {

void relabel(Document& document, const std::map<int32_t, std::string>& labels) {
    const std::optional<ProjectPictures> pictures = document.data().pictures();
    if (!pictures) return;
    document.editSamples(QObject::tr("label %1").arg(text(counted(std::ssize(labels), "picture"))),
                         [&](DataSpec& spec) {
                             for (const auto& [row, label] : labels) {
                                 if (pictures->labelOf(row, spec) != label)
                                     spec.labels[pictures->keyOf(row)] = label;
                             }
                         });
}

std::string addClass(Document& document, const std::string& name) {
    if (isMissing(name)) throw Error("{} would count as no label. Choose another name.", inQuotes(name));
    for (const std::string& known :
         document.data().pictures().value().classesUnder(document.project().data)) {
        if (categoryKey(known) == categoryKey(name)) return known;
    }
    document.editSamples(QObject::tr("add a class"),
                         [&](DataSpec& spec) { spec.addedClasses.push_back(name); });
    return name;
}

std::set<int32_t> excludedSamples(const Document& document) {
    const LoadedData& loaded = document.data();
    const DataSpec& spec = document.project().data;
    const Rows rows =
        spec.exclude == loaded.spec.exclude || spec.path != loaded.spec.path || !loaded.summary.table
            ? loaded.summary.excludedRows
            : excludedRows(*loaded.summary.table, spec);
    return {rows.begin(), rows.end()};
}

bool toggleInList(DataSpec& spec, const Rows& listed, const Table& table, const Rows& rows) {
    const std::set chosen(rows.begin(), rows.end());
    const bool includes = std::ranges::includes(std::set(listed.begin(), listed.end()), chosen);
    const Names entries = std::exchange(spec.exclude, {});
    for (size_t entry = 0; entry < entries.size(); ++entry) {
        if (!chosen.contains(listed[entry])) spec.exclude.push_back(entries[entry]);
    }
    for (const int32_t row : includes ? Rows() : rows) spec.exclude.push_back(table.keyOf(row));
    return includes;
}

void toggleExclusion(Document& document, const Rows& rows) {
    const std::shared_ptr<const Table> table = document.data().summary.table;
    if (!table || rows.empty()) return;
    DataSpec changed = document.project().data;
    const bool includes = toggleInList(changed, excludedRows(*table, changed), *table, rows);
    document.editSamples(includes ? QObject::tr("include samples") : QObject::tr("exclude samples"),
                         [&](DataSpec& spec) { spec.exclude = markedExclusions(*table, changed); });
}

int32_t rowInDocument(const Document& document, const Samples& samples, int32_t row) {
    const std::optional<ProjectPictures> pictures = document.data().pictures();
    if (!pictures) return -1;
    const Samples& own = *pictures->samples;
    if (&own == &samples) return row;
    if (!own.files || !samples.files)
        return !own.contentKeys.empty() && own.contentKeys == samples.contentKeys ? row : -1;
    const auto found = std::ranges::find(*own.files, (*samples.files)[row]);
    return found == own.files->end() ? -1 : static_cast<int32_t>(found - own.files->begin());
}

}  // namespace espalier::ui
