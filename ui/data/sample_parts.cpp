#include "ui/data/sample_parts.h"

#include "ui/common/theme.h"

namespace espalier::ui {

QString nameOf(Part part) {
    return part == Part::Training     ? QObject::tr("training")
           : part == Part::Validation ? QObject::tr("validation")
                                      : QObject::tr("test");
}

QColor colourOf(Part part) {
    return std::array{theme::colours().training, theme::colours().validation,
                      theme::colours().muted}[static_cast<size_t>(part)];
}

SampleParts::SampleParts(const LoadedData& data) {
    if (!data.dataset) return;
    const Split& split = data.dataset->binding.split;
    parts_.resize(data.dataset->samples.count);
    for (const int32_t row : split.training) parts_[row] = Part::Training;
    for (const int32_t row : split.validation) parts_[row] = Part::Validation;
    for (const int32_t row : split.test) parts_[row] = Part::Test;
}

QString SampleParts::text(int32_t row) const {
    if (parts_.empty()) return {};
    return parts_[row] ? nameOf(*parts_[row]) : QObject::tr("left out");
}

}  // namespace espalier::ui
