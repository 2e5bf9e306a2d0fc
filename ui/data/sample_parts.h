// Which part of the split each sample is in, for the views that show samples.
#pragma once

#include <QColor>
#include <QString>

#include "ui/document/document.h"

namespace espalier::ui {

QString nameOf(Part part);
QColor colourOf(Part part);

class SampleParts {
public:
    SampleParts() = default;
    explicit SampleParts(const LoadedData& data);

    /// None if the sample is left out, or if there is no split yet.
    std::optional<Part> of(int32_t row) const { return parts_.empty() ? std::nullopt : parts_[row]; }
    bool isLeftOut(int32_t row) const { return !parts_.empty() && !parts_[row]; }
    QString text(int32_t row) const;

private:
    std::vector<std::optional<Part>> parts_;
};

}  // namespace espalier::ui
