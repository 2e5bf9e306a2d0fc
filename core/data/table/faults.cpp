#include "core/data/table/faults.h"

#include <QRegularExpression>
#include <algorithm>

#include "core/data/table/values/raw_values.h"
#include "core/tasks/outcomes.h"

namespace espalier {
namespace {

constexpr size_t kMostFaultLabels = 30;

bool saysNormal(const std::string& label) {
    static const QRegularExpression kWord(
        "(?i)^(?:normal|ok|okay|good|healthy|benign|nominal|inlier|pass(?:"
        "ed)?|no[-_ ]?(?:fault|failure|defect|anomaly)|(?:fault|defect|anomaly)[-_ ]?free)\\.?$");
    return truthOf(label) == false || anyNumber(label) == 0 ||
           kWord.match(QString::fromStdString(label)).hasMatch();
}

/// The one that says so, or else the commonest. Where most cells are blank, those are the normal ones.
std::string normalLabelOf(const CategoryValues& labels) {
    if (const auto named = std::ranges::find_if(labels.names, saysNormal); named != labels.names.end())
        return *named;
    if (labels.names.empty() ||
        2 * std::ranges::count(labels.codes, kNoCategory) > std::ssize(labels.codes) ||
        (labels.names.size() == 1 && (isNamedLikeFaults(labels.names[0]) || truthOf(labels.names[0]))))
        return "normal";
    Integers counts(labels.names.size());
    for (const int32_t code : labels.codes) {
        if (code != kNoCategory) ++counts[code];
    }
    return labels.names[std::ranges::max_element(counts) - counts.begin()];
}

/// By row.
std::vector<float> faultsIn(const CategoryValues& labels, const std::string& normal) {
    const CategoryLookup lookup({normal});
    const bool namesNormal = std::ranges::any_of(
        labels.names, [&](const std::string& name) { return lookup.codeOf(name) == 0 || saysNormal(name); });
    std::vector<float> ofCodes{namesNormal || labels.names.empty() ? Fault::kUnknown : Fault::kNone},
        faults(labels.codes.size());
    for (const std::string& name : labels.names)
        ofCodes.push_back(lookup.codeOf(name) == 0 || saysNormal(name) ? Fault::kNone : Fault::kPresent);
    std::ranges::transform(labels.codes, faults.begin(), [&](int32_t code) { return ofCodes[code + 1]; });
    return faults;
}

}  // namespace

bool isNamedLikeFaults(std::string_view name) {
    static const QRegularExpression kName(
        "(?i)^(?:is[-_ "
        "]?)?(?:anomal(?:y|ies|ous)|outlier|fault(?:y)?|failure|attack|fraud|defect(?:ive)?|abnormal|change[-"
        "_ ]?point|label|class|target)(?:[-_ ]?(?:flag|label|type))?$");
    return kName.match(QString::fromUtf8(QByteArrayView(name))).hasMatch();
}

std::optional<size_t> findFaultColumn(const Table& table) {
    for (size_t index = 0; index < table.columns.size(); ++index) {
        const Column& column = table.columns[index];
        if (!isNamedLikeFaults(column.name) && column.name != "y") continue;
        const size_t values = readCategories(column, someOf(allRows(table.rows()), 20'000)).names.size();
        if (values <= (column.name == "y" ? 2 : kMostFaultLabels)) return index;
    }
    return std::nullopt;
}

StudiedColumn studyFaults(const Table& table, const Column& cells, const NumberReader& reader,
                          const DataSpec& spec, Study& study) {
    StudiedColumn labels = studyColumn(cells, study.hints.rows, reader, "category", spec.merge);
    labels.task = &anomalyTask();
    labels.summary.role = ColumnSummary::Role::Target;
    study.summary.targets.push_back(cells.name);
    if (labels.categories.names.size() > kMostFaultLabels && table.naming != Table::Naming::File) {
        study.summary.report(Problem::Severity::Error,
                             "anomalies are found with no target. A column may label them, to score the "
                             "result, but {} has {}. Name no target.",
                             inQuotes(cells.name), counted(std::ssize(labels.categories.names), "value"));
        return labels;
    }
    const std::string normal = normalLabelOf(labels.categories);
    const std::vector<float> faults = faultsIn(labels.categories, normal);
    for (const int32_t row : study.hints.rows) {
        study.hints.strata.push_back(faults[row] == Fault::kPresent ? 1 : 0);
        if (faults[row] == Fault::kPresent) study.hints.untrainable.push_back(row);
    }
    std::ranges::sort(study.hints.untrainable);
    study.summary.report(
        Problem::Severity::Note,
        "In {}, {} counts as normal. Labelled as anomalies: {}. Those are kept out of "
        "training, and only score it.",
        inQuotes(cells.name),
        std::ranges::count(labels.categories.names, normal) > 0 ? inQuotes(normal) : "a blank cell",
        counted(std::ssize(study.hints.untrainable), "sample"));
    return labels;
}

TargetSchema fitFaults(const StudiedColumn* labels) {
    TargetSchema target{.task = &anomalyTask(), .shape = {1}};
    if (labels != nullptr)
        target.columns = {{.name = labels->summary.name,
                           .categorical = true,
                           .categories = {normalLabelOf(labels->categories)}}};
    return target;
}

void encodeFaults(const Column* cells, const DataSpec& spec, const TargetSchema& target, Rows rows,
                  Samples& samples) {
    Field::Reals faults(samples.count, Fault::kUnknown), weights(samples.count);
    if (cells != nullptr) {
        const CategoryValues labels = readCategories(*cells, rows, {}, spec.merge);
        samples.merged.insert(labels.mergesUsed.begin(), labels.mergesUsed.end());
        faults = faultsIn(
            labels, target.columns.empty() ? normalLabelOf(labels) : target.columns.front().categories.at(0));
        faults.resize(samples.count, Fault::kUnknown);
    }
    std::ranges::transform(faults, weights.begin(),
                           [](float fault) { return fault == Fault::kPresent ? 0.F : 1.F; });
    samples.fields.push_back({target.field, 1, std::move(faults)});
    samples.fields.push_back({kWeightField, 1, std::move(weights)});
    samples.labelled = std::move(rows);
}

}  // namespace espalier
