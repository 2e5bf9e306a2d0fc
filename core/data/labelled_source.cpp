#include "core/data/labelled_source.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/io/files.h"

namespace espalier {

void LabelledSource::relabel() {
    if (targetColumns_.size() > 1)
        throw Error("data.labels: this data has several targets. Change them in its table instead.");
    if (targetColumns_.empty()) {
        // A folder has a column for labels, even if all are blank.
        if (table_->naming != Table::Naming::File || table_->columns.size() < 2)
            table_->columns.emplace_back().name = "label";
        targetColumns_ = {table_->columns.size() - 1};
        takeLabelsAsClasses();
    }
    Column& own = table_->columns[targetColumns_.front()];
    Column changed;
    changed.name = own.name;
    changed.position = own.position;
    std::map<std::string, std::string> unused = reading_.spec.labels;
    for (int32_t row = 0; row < std::ssize(table_->contents); ++row) {
        const auto given = reading_.spec.labels.find(labelKey(row));
        const bool isGiven = given != reading_.spec.labels.end();
        if (isGiven) unused.erase(given->first);
        const std::string label = isGiven ? given->second : row < own.size() ? own.text(row) : "";
        table_->naming == Table::Naming::File ? changed.appendWord(label) : changed.append(label);
    }
    own = std::move(changed);
    const auto gone = std::views::keys(unused);
    if (!unused.empty())
        table_->notes.push_back({Problem::Severity::Warning,
                                 fmt::format("Labels were given to pictures that are no longer there: {}.",
                                             listed({gone.begin(), gone.end()}))});
}

Study LabelledSource::studyLabels(Rows usable, const std::function<uint64_t(int32_t)>& keyOf) {
    if (lacksLabels()) throw Error("{}", whyUnlabelled_);
    Study study{{.samples = table_->rows(), .problems = table_->notes},
                {withoutExcluded(*table_, std::move(usable), reading_)}};
    if (targetColumns_.size() == 1) study.summary.labelColumn = targetColumns_.front();
    targets_ = studyTargets(*table_, targetColumns_, NumberReader(*table_, reading_.spec, true),
                            reading_.spec, study);
    std::ranges::transform(study.hints.rows, std::back_inserter(study.hints.together.emplace_back()), keyOf);
    study.hints.identities = table_->contents.empty() ? study.hints.together.front()
                                                      : permuted(table_->contents, study.hints.rows);
    return study;
}

void LabelledSource::encodeLabels(const Schema& schema, Rows usable, Samples& samples) const {
    if (targetColumns_.empty() && !schema.target.isAnomaly()) throw Error("{}", whyUnlabelled_);
    at(named(reading_.path), [&] {
        encodeTargets(*table_, targetColumns_, reading_, schema,
                      withoutExcluded(*table_, std::move(usable), reading_), samples);
    });
}

ImageInput fitBrightness(const Field& pixels, const DataSpec& spec, const Rows& training) {
    ImageInput input;
    if (spec.options().word("scaling") == "none") return input;
    std::vector<float> values(pixels.width);
    double sum = 0;
    double squares = 0;
    const Rows rows = someOf(training, 5000);
    for (const int32_t row : rows) {
        pixels.read(row, values);
        for (const double value : values) {
            sum += value;
            squares += value * value;
        }
    }
    const auto count = static_cast<double>(std::ssize(rows) * pixels.width);
    input.mean = sum / count;
    const double variance = squares / count - input.mean * input.mean;
    if (variance > std::max(1e-60, 1e-12 * input.mean * input.mean)) input.deviation = std::sqrt(variance);
    return input;
}

}  // namespace espalier
