#include "core/data/labelled_source.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/io/files.h"

namespace espalier {

Study LabelledSource::studyLabels(Rows usable, const std::function<uint64_t(int32_t)>& keyOf) {
    if (targetColumns_.empty()) throw Error("{}", whyUnlabelled_);
    Study study{{.samples = table_->rows(), .problems = table_->notes},
                {withoutExcluded(*table_, std::move(usable), reading_)}};
    targets_ = studyTargets(*table_, targetColumns_, NumberReader(*table_, reading_.spec, true),
                            reading_.spec, study);
    std::ranges::transform(study.hints.rows, std::back_inserter(study.hints.together.emplace_back()), keyOf);
    study.hints.identities = table_->contents.empty() ? study.hints.together.front()
                                                      : permuted(table_->contents, study.hints.rows);
    return study;
}

void LabelledSource::encodeLabels(const Schema& schema, Rows usable, Samples& samples) const {
    if (targetColumns_.empty()) throw Error("{}", whyUnlabelled_);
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
